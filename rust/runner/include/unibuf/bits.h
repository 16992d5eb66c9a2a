// A value's bits as another type.
#pragma once

// Where the sizes differ, the low bytes are kept and the others are zero.
template <class To, class From> __unibuf_inline To __unibuf_as(From value) {
  union {
    unsigned long long all;
    From from;
    To to;
  } bits;
  // With an initializer, clang++ would call memset.
  bits.all = 0;
  bits.from = value;
  return bits.to;
}
template <class T> __unibuf_inline unsigned long long __unibuf_bits(T value) {
  return __unibuf_as<unsigned long long>(value);
}

__unibuf_builtin int __float_as_int(float x) { return __unibuf_as<int>(x); }
__unibuf_builtin unsigned __float_as_uint(float x) { return __unibuf_as<unsigned>(x); }
__unibuf_builtin float __int_as_float(int x) { return __unibuf_as<float>(x); }
__unibuf_builtin float __uint_as_float(unsigned x) { return __unibuf_as<float>(x); }
__unibuf_builtin long long __double_as_longlong(double x) { return __unibuf_as<long long>(x); }
__unibuf_builtin double __longlong_as_double(long long x) { return __unibuf_as<double>(x); }
__unibuf_builtin int __double2hiint(double x) { return __unibuf_bits(x) >> 32; }
__unibuf_builtin int __double2loint(double x) { return __unibuf_bits(x); }
__unibuf_builtin double __hiloint2double(int high, int low) {
  return __unibuf_as<double>((unsigned long long)high << 32 | (unsigned)low);
}
