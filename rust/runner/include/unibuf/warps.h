// What the lanes of a warp do together: shuffles, votes, matches and reductions.
#pragma once

__unibuf_inline void __syncwarp(unsigned mask = ~0u) {
  __unibuf_warp(__unibuf_warp_sync, mask, 0, 0);
}
__unibuf_inline unsigned __activemask() { return __unibuf_warp(__unibuf_warp_active, 0, 0, 0); }

__unibuf_inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return __unibuf_warp(__unibuf_warp_ballot, mask, predicate != 0, 0);
}
__unibuf_inline int __any_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}
__unibuf_inline int __all_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, !predicate) == 0;
}
__unibuf_inline int __uni_sync(unsigned mask, int predicate) {
  return __all_sync(mask, predicate) | __all_sync(mask, !predicate);
}

// The unary plus in these results widens a char, a short or a bool, as CUDA's overloads do, and
// takes the 16-bit floats as they are.
template <class T>
__unibuf_inline auto __match_any_sync(unsigned mask, T value) -> decltype(+value, 0u) {
  return __unibuf_warp(__unibuf_warp_match, mask, __unibuf_bits(+value), 0);
}
template <class T> __unibuf_inline unsigned __match_all_sync(unsigned mask, T value, int* same) {
  bool all = __match_any_sync(mask, value) == __ballot_sync(mask, 1);
  *same = all;
  return all ? mask : 0;
}

template <class T> __unibuf_inline T __unibuf_shuffle(unsigned mask, T value, unsigned source) {
  return __unibuf_as<T>(__unibuf_warp(__unibuf_warp_shuffle, mask, __unibuf_bits(value), source));
}

// The lane that each kind of shuffle reads. One that would leave its group of `width` reads itself.
__unibuf_inline unsigned __unibuf_lane_at(int index, int width) {
  return (__unibuf_lane() & -width) | (index & (width - 1) & 31);
}
__unibuf_inline unsigned __unibuf_lane_up(unsigned delta, int width) {
  unsigned lane = __unibuf_lane();
  return lane - (delta & 31) * ((lane & (width - 1)) >= (delta & 31));
}
__unibuf_inline unsigned __unibuf_lane_down(unsigned delta, int width) {
  unsigned lane = __unibuf_lane();
  return lane + (delta & 31) * (lane + (delta & 31) <= ((lane | (width - 1)) & 31));
}
__unibuf_inline unsigned __unibuf_lane_xor(int flip, int width) {
  unsigned lane = __unibuf_lane();
  return lane ^ (flip & 31) * ((lane ^ (flip & 31)) <= (lane | (width - 1)));
}

#define __UNIBUF_SHUFFLE(name, Step, source)                                   \
  template <class T>                                                           \
  __unibuf_inline auto name(unsigned mask, T value, Step step, int width = 32) \
      -> decltype(+value) {                                                    \
    return __unibuf_shuffle(mask, +value, source(step, width));                \
  }
__UNIBUF_SHUFFLE(__shfl_sync, int, __unibuf_lane_at)
__UNIBUF_SHUFFLE(__shfl_up_sync, unsigned, __unibuf_lane_up)
__UNIBUF_SHUFFLE(__shfl_down_sync, unsigned, __unibuf_lane_down)
__UNIBUF_SHUFFLE(__shfl_xor_sync, int, __unibuf_lane_xor)

// A whole warp takes five steps, and any other set of lanes one step for each.
#define __UNIBUF_REDUCE(name, T, combined)                                                    \
  __unibuf_builtin T name(unsigned mask, T value) {                                           \
    unsigned lanes = __ballot_sync(mask, 1);                                                  \
    bool whole = lanes == ~0u;                                                                \
    T a = whole ? value : __unibuf_shuffle(mask, value, __builtin_ctz(lanes));                \
    for (unsigned left = whole ? 31 : lanes & (lanes - 1); left; left &= left - 1) {          \
      T b = __unibuf_shuffle(mask, whole ? a : value,                                         \
                             whole ? __unibuf_lane() ^ (left & -left) : __builtin_ctz(left)); \
      a = combined;                                                                           \
    }                                                                                         \
    return a;                                                                                 \
  }
__UNIBUF_REDUCE(__reduce_add_sync, int, (unsigned)a + b)
__UNIBUF_REDUCE(__reduce_add_sync, unsigned, a + b)
__UNIBUF_REDUCE(__reduce_min_sync, int, b < a ? b : a)
__UNIBUF_REDUCE(__reduce_min_sync, unsigned, b < a ? b : a)
__UNIBUF_REDUCE(__reduce_max_sync, int, b > a ? b : a)
__UNIBUF_REDUCE(__reduce_max_sync, unsigned, b > a ? b : a)
__UNIBUF_REDUCE(__reduce_and_sync, unsigned, (a & b))
__UNIBUF_REDUCE(__reduce_or_sync, unsigned, a | b)
__UNIBUF_REDUCE(__reduce_xor_sync, unsigned, a ^ b)
