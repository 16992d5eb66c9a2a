// The vector types, with the card's alignments, and dim3.
#pragma once

#define __UNIBUF_VECTOR4(name, T, alignment) \
  struct __align__(alignment) name {         \
    T x, y, z, w;                            \
  };                                         \
  __unibuf_builtin name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }

#define __UNIBUF_VECTORS(name, T)                                              \
  struct name##1 { T x; };                                                     \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                         \
  struct name##3 { T x, y, z; };                                               \
  __unibuf_builtin name##1 make_##name##1(T x) { return {x}; }                 \
  __unibuf_builtin name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  __unibuf_builtin name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  __UNIBUF_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define __UNIBUF_WIDE_VECTORS(name, T) \
  __UNIBUF_VECTORS(name, T)            \
  __UNIBUF_VECTOR4(name##4_16a, T, 16) \
  __UNIBUF_VECTOR4(name##4_32a, T, 32)

__UNIBUF_VECTORS(char, signed char)
__UNIBUF_VECTORS(uchar, unsigned char)
__UNIBUF_VECTORS(short, short)
__UNIBUF_VECTORS(ushort, unsigned short)
__UNIBUF_VECTORS(int, int)
__UNIBUF_VECTORS(uint, unsigned)
__UNIBUF_VECTORS(float, float)
__UNIBUF_WIDE_VECTORS(long, long)
__UNIBUF_WIDE_VECTORS(ulong, unsigned long)
__UNIBUF_WIDE_VECTORS(longlong, long long)
__UNIBUF_WIDE_VECTORS(ulonglong, unsigned long long)
__UNIBUF_WIDE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;

  __unibuf_inline constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
  __unibuf_inline constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __unibuf_inline constexpr operator uint3() const { return {x, y, z}; }
};
