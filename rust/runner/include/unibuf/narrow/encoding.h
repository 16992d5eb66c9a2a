// The bits of a 16-bit float that has a sign, an exponent and `Kept` bits of fraction.
#pragma once

template <int Kept> __unibuf_pure float __unibuf_decode(unsigned bits) {
  const unsigned bias = (1 << (14 - Kept)) - 1;
  unsigned exponent = (bits & 0x7fff) >> Kept, fraction = bits & ((1 << Kept) - 1);
  union {
    unsigned bits;
    float value;
  } size;
  size.bits = (exponent > 2 * bias ? 255 : exponent + 127 - bias) << 23 | fraction << (23 - Kept);
  if (exponent == 0) size.value = ldexpf(fraction, 1 - (int)bias - Kept);
  return bits & 0x8000 ? -size.value : size.value;
}

template <int Kept> __unibuf_pure unsigned short __unibuf_encode(double x, __unibuf_rounding mode) {
  const int least = 2 - (1 << (14 - Kept)), infinity = 0x7fff >> Kept << Kept;
  if (x != x) return 0x7fff;
  int sign = __builtin_signbit(x) ? 0x8000 : 0;
  if (__builtin_isinf(x)) return sign | infinity;
  bool grows = mode == (sign ? __unibuf_rd : __unibuf_ru);
  int exponent = x == 0 || logb(x) < least ? least : (int)logb(x);
  double steps = ldexp(__builtin_fabs(x), Kept - exponent);
  // The leading one carries into the exponent's field, as does a fraction that rounds up to 2.
  int size = ((exponent - least) << Kept) + (int)(mode == __unibuf_rn ? rint(steps)
                                                  : grows             ? ceil(steps)
                                                                      : steps);
  return sign | (size < infinity ? size : mode == __unibuf_rn || grows ? infinity : infinity - 1);
}

// The next two round to odd, after which a second rounding gives what a single one would.
template <class Value> __unibuf_pure double __unibuf_odd(Value x) {
  unsigned long long size = x < 0 ? -(unsigned long long)x : x;
  if (size >> 53) size = (size & ~0x7ffull) | (size & 0x7ff ? 0x800 : 0);
  return x < 0 ? -(double)size : (double)size;
}
__unibuf_pure double __unibuf_odd_sum(double a, double b) {
  union {
    double value;
    long long bits;
  } sum;
  sum.value = a + b;
  double b_taken = sum.value - a, lost = (a - (sum.value - b_taken)) + (b - b_taken);
  if ((lost < 0 || lost > 0) && !(sum.bits & 1)) sum.bits += (lost < 0) == (sum.value < 0) ? 1 : -1;
  return sum.value;
}
