// Conversions to and from a 16-bit float, and the parts of a pair. See format.h.

#define __UNIBUF_NARROW_CONVERSION(mode, name, T)                            \
  __unibuf_builtin T __UNIBUF_NAME(__, 2##name##_##mode)(__UNIBUF_ONE h) {   \
    return __unibuf_to_integer<T, float>(__UNIBUF_WIDE(h), __unibuf_##mode); \
  }                                                                          \
  __unibuf_builtin __UNIBUF_ONE __UNIBUF_NAME(__##name##2, _##mode)(T x) {   \
    return __UNIBUF_NARROW(__unibuf_odd(x), mode);                           \
  }
__UNIBUF_EACH_ROUNDING(__UNIBUF_NARROW_CONVERSION, short, short)
__UNIBUF_EACH_ROUNDING(__UNIBUF_NARROW_CONVERSION, ushort, unsigned short)
__UNIBUF_EACH_ROUNDING(__UNIBUF_NARROW_CONVERSION, int, int)
__UNIBUF_EACH_ROUNDING(__UNIBUF_NARROW_CONVERSION, uint, unsigned)
__UNIBUF_EACH_ROUNDING(__UNIBUF_NARROW_CONVERSION, ll, long long)
__UNIBUF_EACH_ROUNDING(__UNIBUF_NARROW_CONVERSION, ull, unsigned long long)
__unibuf_builtin signed char __UNIBUF_NAME(__, 2char_rz)(__UNIBUF_ONE h) { return h; }
__unibuf_builtin unsigned char __UNIBUF_NAME(__, 2uchar_rz)(__UNIBUF_ONE h) { return h; }

#define __UNIBUF_NARROW_FROM_FLOAT(mode, T)                             \
  __unibuf_builtin __UNIBUF_ONE __UNIBUF_NAME(__float2, _##mode)(T x) { \
    return __UNIBUF_NARROW(x, mode);                                    \
  }
__UNIBUF_EACH_ROUNDING(__UNIBUF_NARROW_FROM_FLOAT, float)
__unibuf_builtin __UNIBUF_ONE __UNIBUF_NAME(__float2, )(float x) { return __UNIBUF_NARROW(x, rn); }
__unibuf_builtin __UNIBUF_ONE __UNIBUF_NAME(__double2, )(double x) {
  return __UNIBUF_NARROW(x, rn);
}
__unibuf_builtin float __UNIBUF_NAME(__, 2float)(__UNIBUF_ONE h) { return __UNIBUF_WIDE(h); }

__unibuf_builtin short __UNIBUF_NAME(__, _as_short)(__UNIBUF_ONE h) { return h.__x; }
__unibuf_builtin unsigned short __UNIBUF_NAME(__, _as_ushort)(__UNIBUF_ONE h) { return h.__x; }
__unibuf_builtin __UNIBUF_ONE __UNIBUF_NAME(__short_as_, )(short bits) {
  return __UNIBUF_NAME(__ushort_as_, )(bits);
}

__unibuf_builtin __UNIBUF_TWO __UNIBUF_NAME(__floats2, 2_rn)(float x, float y) {
  return __UNIBUF_PAIR(__UNIBUF_NARROW(x, rn), __UNIBUF_NARROW(y, rn));
}
__unibuf_builtin __UNIBUF_TWO __UNIBUF_NAME(__float2, 2_rn)(float x) {
  return __UNIBUF_NAME(__floats2, 2_rn)(x, x);
}
__unibuf_builtin __UNIBUF_TWO __UNIBUF_NAME(__float22, 2_rn)(float2 v) {
  return __UNIBUF_NAME(__floats2, 2_rn)(v.x, v.y);
}
__unibuf_builtin float __low2float(__UNIBUF_TWO v) { return __UNIBUF_WIDE(v.x); }
__unibuf_builtin float __high2float(__UNIBUF_TWO v) { return __UNIBUF_WIDE(v.y); }
__unibuf_builtin float2 __UNIBUF_NAME(__, 22float2)(__UNIBUF_TWO v) {
  return {__low2float(v), __high2float(v)};
}

__unibuf_builtin __UNIBUF_ONE __UNIBUF_NAME(__low2, )(__UNIBUF_TWO v) { return v.x; }
__unibuf_builtin __UNIBUF_ONE __UNIBUF_NAME(__high2, )(__UNIBUF_TWO v) { return v.y; }
__unibuf_builtin __UNIBUF_TWO __UNIBUF_NAME(__low2, 2)(__UNIBUF_TWO v) {
  return __UNIBUF_PAIR(v.x, v.x);
}
__unibuf_builtin __UNIBUF_TWO __UNIBUF_NAME(__high2, 2)(__UNIBUF_TWO v) {
  return __UNIBUF_PAIR(v.y, v.y);
}
__unibuf_builtin __UNIBUF_TWO __lowhigh2highlow(__UNIBUF_TWO v) { return __UNIBUF_PAIR(v.y, v.x); }
__unibuf_builtin __UNIBUF_TWO __UNIBUF_NAME(__halves2, 2)(__UNIBUF_ONE x, __UNIBUF_ONE y) {
  return __UNIBUF_PAIR(x, y);
}
__unibuf_builtin __UNIBUF_TWO __UNIBUF_NAME(__lows2, 2)(__UNIBUF_TWO a, __UNIBUF_TWO b) {
  return __UNIBUF_PAIR(a.x, b.x);
}
__unibuf_builtin __UNIBUF_TWO __UNIBUF_NAME(__highs2, 2)(__UNIBUF_TWO a, __UNIBUF_TWO b) {
  return __UNIBUF_PAIR(a.y, b.y);
}
