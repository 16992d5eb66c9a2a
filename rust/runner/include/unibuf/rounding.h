// Arithmetic and conversions with a named rounding: to nearest, to zero, up or down.
#pragma once

// The values are those of the host's <fenv.h>.
enum __unibuf_rounding {
  __unibuf_rn = 0,
#ifdef __aarch64__
  __unibuf_ru = 0x400000,
  __unibuf_rd = 0x800000,
#else
  __unibuf_ru = 0x800,
  __unibuf_rd = 0x400,
#endif
  __unibuf_rz = __unibuf_ru | __unibuf_rd,
};

extern "C" int __unibuf_set_rounding(int) __asm__("fesetround");

enum __unibuf_arithmetic {
  __unibuf_add,
  __unibuf_multiply,
  __unibuf_divide,
  __unibuf_root,
  __unibuf_fused
};

// No other thread can run inside a pure function, so none sees the rounding that it sets.
template <class T>
__unibuf_pure T __unibuf_rounded(__unibuf_rounding mode, __unibuf_arithmetic operation, T a,
                                 T b = 0, T c = 0) {
  if (mode != __unibuf_rn) __unibuf_set_rounding(mode);
  T result = operation == __unibuf_add        ? a + b
             : operation == __unibuf_multiply ? a * b
             : operation == __unibuf_divide   ? a / b
             : operation == __unibuf_root     ? (T)sqrt((double)a)
             : sizeof(T) == 4                 ? (T)fmaf(a, b, c)
                                              : (T)fma((double)a, (double)b, (double)c);
  if (mode != __unibuf_rn) __unibuf_set_rounding(__unibuf_rn);
  return result;
}

template <class To, class From> __unibuf_pure To __unibuf_to_float(From x, __unibuf_rounding mode) {
  // Rounding down, clang++ would make -0 of an unsigned zero.
  if (mode == __unibuf_rn || x == 0) return x;
  __unibuf_set_rounding(mode);
  To result = x;
  __unibuf_set_rounding(__unibuf_rn);
  return result;
}

// A card clamps what is out of range. A NaN becomes zero, unless either type has 8 bytes.
template <class To, class From>
__unibuf_pure To __unibuf_to_integer(From x, __unibuf_rounding mode) {
  const To top_bit = (To)(1ull << (8 * sizeof(To) - 1));
  const To least = top_bit < 0 ? top_bit : 0, most = ~least;
  if (x != x) return sizeof(To) == 8 || sizeof(From) == 8 ? top_bit : 0;
  double wide = x;
  double whole = mode == __unibuf_rz   ? trunc(wide)
                 : mode == __unibuf_ru ? ceil(wide)
                 : mode == __unibuf_rd ? floor(wide)
                                       : rint(wide);
  return whole <= (double)least ? least : whole >= (double)most ? most : (To)whole;
}

#define __UNIBUF_EACH_ROUNDING(define, ...) \
  define(rn, __VA_ARGS__) define(rz, __VA_ARGS__) define(ru, __VA_ARGS__) define(rd, __VA_ARGS__)

#define __UNIBUF_ARITHMETIC(mode, T, prefix, fused)                     \
  __unibuf_builtin T prefix##add_##mode(T a, T b) {                     \
    return __unibuf_rounded(__unibuf_##mode, __unibuf_add, a, b);       \
  }                                                                     \
  __unibuf_builtin T prefix##sub_##mode(T a, T b) {                     \
    return __unibuf_rounded(__unibuf_##mode, __unibuf_add, a, -b);      \
  }                                                                     \
  __unibuf_builtin T prefix##mul_##mode(T a, T b) {                     \
    return __unibuf_rounded(__unibuf_##mode, __unibuf_multiply, a, b);  \
  }                                                                     \
  __unibuf_builtin T prefix##div_##mode(T a, T b) {                     \
    return __unibuf_rounded(__unibuf_##mode, __unibuf_divide, a, b);    \
  }                                                                     \
  __unibuf_builtin T prefix##rcp_##mode(T x) {                          \
    return __unibuf_rounded<T>(__unibuf_##mode, __unibuf_divide, 1, x); \
  }                                                                     \
  __unibuf_builtin T prefix##sqrt_##mode(T x) {                         \
    return __unibuf_rounded(__unibuf_##mode, __unibuf_root, x);         \
  }                                                                     \
  __unibuf_builtin T fused##_##mode(T a, T b, T c) {                    \
    return __unibuf_rounded(__unibuf_##mode, __unibuf_fused, a, b, c);  \
  }
__UNIBUF_EACH_ROUNDING(__UNIBUF_ARITHMETIC, float, __f, __fmaf)
__UNIBUF_EACH_ROUNDING(__UNIBUF_ARITHMETIC, double, __d, __fma)
__unibuf_builtin float __frsqrt_rn(float x) { return rsqrtf(x); }

#define __UNIBUF_CONVERSION(mode, name, From, To, convert) \
  __unibuf_builtin To name##_##mode(From x) { return convert<To>(x, __unibuf_##mode); }
#define __UNIBUF_CONVERSIONS(name, T)                                                          \
  __UNIBUF_EACH_ROUNDING(__UNIBUF_CONVERSION, __float2##name, float, T, __unibuf_to_integer)   \
  __UNIBUF_EACH_ROUNDING(__UNIBUF_CONVERSION, __double2##name, double, T, __unibuf_to_integer) \
  __UNIBUF_EACH_ROUNDING(__UNIBUF_CONVERSION, __##name##2float, T, float, __unibuf_to_float)
__UNIBUF_CONVERSIONS(int, int)
__UNIBUF_CONVERSIONS(uint, unsigned)
__UNIBUF_CONVERSIONS(ll, long long)
__UNIBUF_CONVERSIONS(ull, unsigned long long)
__UNIBUF_EACH_ROUNDING(__UNIBUF_CONVERSION, __ll2double, long long, double, __unibuf_to_float)
__UNIBUF_EACH_ROUNDING(__UNIBUF_CONVERSION, __ull2double, unsigned long long, double,
                       __unibuf_to_float)
__UNIBUF_EACH_ROUNDING(__UNIBUF_CONVERSION, __double2float, double, float, __unibuf_to_float)
__unibuf_builtin double __int2double_rn(int x) { return x; }
__unibuf_builtin double __uint2double_rn(unsigned x) { return x; }

// libm's do not clamp.
#define __UNIBUF_TO_WHOLE(name, To, whole)                                                      \
  __unibuf_builtin To name(double x) { return __unibuf_to_integer<To>(whole(x), __unibuf_rz); } \
  __unibuf_builtin To name(float x) { return __unibuf_to_integer<To>(whole(x), __unibuf_rz); }  \
  __unibuf_builtin To name##f(float x) { return name(x); }
__UNIBUF_TO_WHOLE(lrint, long, rint)
__UNIBUF_TO_WHOLE(llrint, long long, rint)
__UNIBUF_TO_WHOLE(lround, long, round)
__UNIBUF_TO_WHOLE(llround, long long, round)
__unibuf_builtin int ilogb(double x) { return __unibuf_to_integer<int>(logb(x), __unibuf_rz); }
__unibuf_builtin int ilogbf(float x) { return ilogb(x); }

#define __UNIBUF_IEEE_FUSED(mode, T) \
  __unibuf_builtin T __fmaf_ieee_##mode(T a, T b, T c) { return __fmaf_##mode(a, b, c); }
__UNIBUF_EACH_ROUNDING(__UNIBUF_IEEE_FUSED, float)
