// The integer functions and intrinsics.
#pragma once

#define __UNIBUF_MIN_MAX(prefix, T, A, B)                                  \
  __unibuf_builtin T prefix##min(A a, B b) { return (T)b < (T)a ? b : a; } \
  __unibuf_builtin T prefix##max(A a, B b) { return (T)b > (T)a ? b : a; }

// A signed and an unsigned number are compared as unsigned.
#define __UNIBUF_MIN_MAX_OF_SIZE(T)                      \
  __UNIBUF_MIN_MAX(, T, T, T)                            \
  __UNIBUF_MIN_MAX(, unsigned T, unsigned T, unsigned T) \
  __UNIBUF_MIN_MAX(, unsigned T, unsigned T, T)          \
  __UNIBUF_MIN_MAX(, unsigned T, T, unsigned T)
__UNIBUF_MIN_MAX_OF_SIZE(int)
__UNIBUF_MIN_MAX_OF_SIZE(long)
__UNIBUF_MIN_MAX_OF_SIZE(long long)
__UNIBUF_MIN_MAX(u, unsigned, unsigned, unsigned)
__UNIBUF_MIN_MAX(ll, long long, long long, long long)
__UNIBUF_MIN_MAX(ull, unsigned long long, unsigned long long, unsigned long long)

#define __UNIBUF_ABS(name, T) \
  __unibuf_builtin T name(T x) { return x < 0 ? -(unsigned T)x : x; }
__UNIBUF_ABS(abs, int)
__UNIBUF_ABS(abs, long)
__UNIBUF_ABS(abs, long long)
__UNIBUF_ABS(labs, long)
__UNIBUF_ABS(llabs, long long)

__unibuf_pure int __unibuf_count_ones(unsigned long long x) {
  int count = 0;
  for (; x; x &= x - 1) count++;
  return count;
}
__unibuf_pure unsigned long long __unibuf_reverse(unsigned long long x, int width) {
  unsigned long long reversed = 0;
  for (; width--; x >>= 1) reversed = reversed << 1 | (x & 1);
  return reversed;
}
__unibuf_builtin int __popc(unsigned x) { return __unibuf_count_ones(x); }
__unibuf_builtin int __popcll(unsigned long long x) { return __unibuf_count_ones(x); }
__unibuf_builtin unsigned __brev(unsigned x) { return __unibuf_reverse(x, 32); }
__unibuf_builtin unsigned long long __brevll(unsigned long long x) {
  return __unibuf_reverse(x, 64);
}
__unibuf_builtin unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__unibuf_builtin unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__unibuf_builtin unsigned long long __nv_bswap64(unsigned long long x) {
  return __builtin_bswap64(x);
}
__unibuf_builtin int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__unibuf_builtin int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__unibuf_builtin int __ffs(int x) { return x ? __builtin_ctz(x) + 1 : 0; }
__unibuf_builtin int __ffsll(long long x) { return x ? __builtin_ctzll(x) + 1 : 0; }

__unibuf_pure unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) ? base : ~0u;
  int step = offset < 0 ? -1 : 1;
  for (unsigned at = base; at < 32; at += step) {
    if ((mask >> at & 1) && (offset -= step) == 0) return at;
  }
  return ~0u;
}

__unibuf_pure unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; i++) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

__unibuf_builtin unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return ((unsigned long long)high << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
__unibuf_builtin unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return ((unsigned long long)high << 32 | low) >> (shift < 32 ? shift : 32);
}
__unibuf_builtin unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
__unibuf_builtin unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}

__unibuf_builtin int __mul24(int a, int b) {
  return (long long)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8);
}
__unibuf_builtin unsigned __umul24(unsigned a, unsigned b) {
  return (a & 0xffffff) * (b & 0xffffff);
}
__unibuf_builtin int __mulhi(int a, int b) { return (long long)a * b >> 32; }
__unibuf_builtin unsigned __umulhi(unsigned a, unsigned b) {
  return (unsigned long long)a * b >> 32;
}
__unibuf_builtin long long __mul64hi(long long a, long long b) { return (__int128_t)a * b >> 64; }
__unibuf_builtin unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (__uint128_t)a * b >> 64;
}

__unibuf_builtin int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
__unibuf_builtin int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
__unibuf_builtin unsigned __uhadd(unsigned a, unsigned b) { return ((long long)a + b) >> 1; }
__unibuf_builtin unsigned __urhadd(unsigned a, unsigned b) { return ((long long)a + b + 1) >> 1; }
__unibuf_builtin unsigned __sad(int a, int b, unsigned sum) {
  return a < b ? sum + b - a : sum + a - b;
}
__unibuf_builtin unsigned __usad(unsigned a, unsigned b, unsigned sum) {
  return a < b ? sum + b - a : sum + a - b;
}

// Adds the products of the parts of `a` and as many low bytes of `b` to `sum`.
template <class Part, class Byte>
__unibuf_pure unsigned __unibuf_dot(unsigned a, unsigned b, unsigned sum) {
  for (unsigned i = 0; i < 4 / sizeof(Part); i++)
    sum += (Part)(a >> 8 * sizeof(Part) * i) * (Byte)(b >> 8 * i);
  return sum;
}
#define __UNIBUF_DOTS(sign, A, B)                                                              \
  __unibuf_builtin sign __dp4a(B a, B b, sign sum) {                                           \
    return __unibuf_dot<sign char, sign char>(__unibuf_bits(a), __unibuf_bits(b), sum);        \
  }                                                                                            \
  __unibuf_builtin sign __dp2a_lo(A a, B b, sign sum) {                                        \
    return __unibuf_dot<sign short, sign char>(__unibuf_bits(a), __unibuf_bits(b), sum);       \
  }                                                                                            \
  __unibuf_builtin sign __dp2a_hi(A a, B b, sign sum) {                                        \
    return __unibuf_dot<sign short, sign char>(__unibuf_bits(a), __unibuf_bits(b) >> 16, sum); \
  }
__UNIBUF_DOTS(signed, int, int)
__UNIBUF_DOTS(signed, short2, char4)
__UNIBUF_DOTS(unsigned, unsigned, unsigned)
__UNIBUF_DOTS(unsigned, ushort2, uchar4)
