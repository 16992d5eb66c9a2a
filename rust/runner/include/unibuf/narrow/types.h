// A 16-bit float and a pair of them. See format.h.

struct __UNIBUF_OTHER;

struct __UNIBUF_ONE_RAW {
  unsigned short x;
};
struct __align__(4) __UNIBUF_TWO_RAW {
  unsigned short x, y;
};

#define __UNIBUF_NARROW_INTEGER(T)                                               \
  __unibuf_inline __UNIBUF_ONE(T x)                                              \
      : __x(__unibuf_encode<__UNIBUF_FRACTION>(__unibuf_odd(x), __unibuf_rn)) {} \
  __UNIBUF_NARROW_TO(T)
#define __UNIBUF_NARROW_TO(T)                                                            \
  __unibuf_inline operator T() const {                                                   \
    return __unibuf_to_integer<T>(__unibuf_decode<__UNIBUF_FRACTION>(__x), __unibuf_rz); \
  }

struct __UNIBUF_ONE {
  unsigned short __x;

  __UNIBUF_ONE() = default;
  __unibuf_inline explicit __UNIBUF_ONE(const __UNIBUF_OTHER&);
  __unibuf_inline __UNIBUF_ONE(float x) : __x(__unibuf_encode<__UNIBUF_FRACTION>(x, __unibuf_rn)) {}
  __unibuf_inline __UNIBUF_ONE(double x)
      : __x(__unibuf_encode<__UNIBUF_FRACTION>(x, __unibuf_rn)) {}
  __unibuf_inline operator float() const { return __unibuf_decode<__UNIBUF_FRACTION>(__x); }
  __unibuf_inline constexpr operator bool() const { return __x & 0x7fff; }

  __UNIBUF_NARROW_TO(char)
  __UNIBUF_NARROW_TO(signed char)
  __UNIBUF_NARROW_TO(unsigned char)
  __UNIBUF_NARROW_INTEGER(short)
  __UNIBUF_NARROW_INTEGER(unsigned short)
  __UNIBUF_NARROW_INTEGER(int)
  __UNIBUF_NARROW_INTEGER(unsigned)
  __UNIBUF_NARROW_INTEGER(long)
  __UNIBUF_NARROW_INTEGER(unsigned long)
  __UNIBUF_NARROW_INTEGER(long long)
  __UNIBUF_NARROW_INTEGER(unsigned long long)

  // A volatile one is copied by way of its bits.
  __unibuf_inline constexpr __UNIBUF_ONE(const __UNIBUF_ONE_RAW& raw) : __x(raw.x) {}
  __unibuf_inline operator __UNIBUF_ONE_RAW() const { return {__x}; }
  __unibuf_inline operator __UNIBUF_ONE_RAW() const volatile { return {__x}; }
  __unibuf_inline __UNIBUF_ONE& operator=(const __UNIBUF_ONE_RAW& raw) {
    return __x = raw.x, *this;
  }
  __unibuf_inline void operator=(const __UNIBUF_ONE_RAW& raw) volatile { __x = raw.x; }
};

struct __align__(4) __UNIBUF_TWO {
  __UNIBUF_ONE x, y;

  __UNIBUF_TWO() = default;
  __unibuf_inline constexpr __UNIBUF_TWO(const __UNIBUF_ONE& x, const __UNIBUF_ONE& y)
      : x(x), y(y) {}
  __unibuf_inline __UNIBUF_TWO(const __UNIBUF_TWO_RAW& raw) { x.__x = raw.x, y.__x = raw.y; }
  __unibuf_inline operator __UNIBUF_TWO_RAW() const { return {x.__x, y.__x}; }
};

// Unlike the members, these take no address, so the values that they handle are not checked.
__unibuf_builtin __UNIBUF_ONE __UNIBUF_NAME(__ushort_as_, )(unsigned short bits) {
  __UNIBUF_ONE result;
  result.__x = bits;
  return result;
}
__unibuf_builtin __UNIBUF_TWO __UNIBUF_NAME(make_, 2)(__UNIBUF_ONE x, __UNIBUF_ONE y) {
  __UNIBUF_TWO result;
  result.x.__x = x.__x;
  result.y.__x = y.__x;
  return result;
}
#define __UNIBUF_WIDE(h) ((double)__unibuf_decode<__UNIBUF_FRACTION>((h).__x))
#define __UNIBUF_NARROW(x, mode) \
  __UNIBUF_NAME(__ushort_as_, )(__unibuf_encode<__UNIBUF_FRACTION>(x, __unibuf_##mode))
#define __UNIBUF_PAIR __UNIBUF_NAME(make_, 2)
