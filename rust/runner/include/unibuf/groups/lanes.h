// Groups of a warp's lanes: tiles, the lanes that are active, and those that share a label.
#pragma once

__UNIBUF_DECLARE_UNCOVERED(tiles_of_more_than_32_threads);

// `count` of the `lanes`, from the one of rank `first`.
__unibuf_pure unsigned __unibuf_some_lanes(unsigned lanes, unsigned first, unsigned count) {
  for (; first && lanes; first--) lanes &= lanes - 1;
  unsigned later = lanes;
  for (; count && later; count--) later &= later - 1;
  return lanes ^ later;
}

// Moves each of the lanes' bits to the place of that lane's rank.
__unibuf_pure unsigned __unibuf_by_rank(unsigned bits, unsigned lanes) {
  unsigned packed = 0;
  for (unsigned place = 1; lanes; lanes &= lanes - 1, place <<= 1) {
    if (bits & lanes & -lanes) packed |= place;
  }
  return packed;
}

namespace cooperative_groups {

class coalesced_group : public thread_group {
  unsigned __meta_rank, __meta_size;

 public:
  __unibuf_inline explicit coalesced_group(unsigned lanes, unsigned meta_rank = 0,
                                           unsigned meta_size = 1)
      : thread_group(lanes, __popc(lanes & ((1u << __unibuf_lane()) - 1)), __popc(lanes)),
        __meta_rank(meta_rank),
        __meta_size(meta_size) {}

  // The caller's tile of the parent.
  __unibuf_inline coalesced_group(const thread_group& parent, unsigned size)
      : coalesced_group(parent.__lanes
                            ? __unibuf_some_lanes(parent.__lanes, parent.__rank & -size, size)
                            : __unibuf_some_lanes(~0u, parent.__rank & -size & 31, size),
                        parent.__rank / size, (parent.__size + size - 1) / size) {}

  __unibuf_inline void sync() const { __syncwarp(__lanes); }
  __unibuf_inline unsigned thread_rank() const { return __rank; }
  __unibuf_inline unsigned num_threads() const { return __size; }
  __unibuf_inline unsigned size() const { return __size; }
  __unibuf_inline unsigned meta_group_rank() const { return __meta_rank; }
  __unibuf_inline unsigned meta_group_size() const { return __meta_size; }

  template <class Value> __unibuf_inline Value shfl(Value value, unsigned rank) const {
    union Words {
      Value value;
      unsigned long long words[(sizeof(Value) + 7) / 8];
      __unibuf_inline Words(const Value& value) : value(value) {}
    } own(value);
    unsigned source = __builtin_ctz(__unibuf_some_lanes(__lanes, rank % __size, 1));
    for (unsigned long long& word : own.words) word = __unibuf_shuffle(__lanes, word, source);
    return own.value;
  }
  template <class Value> __unibuf_inline Value shfl_up(Value value, unsigned delta) const {
    return shfl(value, delta <= __rank ? __rank - delta : __rank);
  }
  template <class Value> __unibuf_inline Value shfl_down(Value value, unsigned delta) const {
    return shfl(value, delta < __size - __rank ? __rank + delta : __rank);
  }

  __unibuf_inline int any(int predicate) const { return __any_sync(__lanes, predicate); }
  __unibuf_inline int all(int predicate) const { return __all_sync(__lanes, predicate); }
  __unibuf_inline unsigned ballot(int predicate) const {
    return __unibuf_by_rank(__ballot_sync(__lanes, predicate), __lanes);
  }
  template <class Value> __unibuf_inline unsigned match_any(Value value) const {
    return __unibuf_by_rank(__match_any_sync(__lanes, value), __lanes);
  }
  template <class Value> __unibuf_inline unsigned match_all(Value value, int& same) const {
    return __unibuf_by_rank(__match_all_sync(__lanes, value, &same), __lanes);
  }
};

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public coalesced_group {
  static_assert(Size && !(Size & (Size - 1)), "a tile's size must be a power of two");

 public:
  __unibuf_inline explicit thread_block_tile(const coalesced_group& lanes)
      : coalesced_group(lanes) {}

  static __unibuf_inline constexpr unsigned num_threads() { return Size; }
  static __unibuf_inline constexpr unsigned size() { return Size; }
  template <class Value> __unibuf_inline Value shfl_xor(Value value, unsigned flip) const {
    return shfl(value, __rank ^ flip);
  }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size> {
 public:
  __unibuf_inline explicit thread_block_tile(const coalesced_group& lanes)
      : thread_block_tile<Size>(lanes) {}
};

// A specialization, not a branch, picks the call, so that only a kernel with such a tile is
// refused.
template <bool wide> __unibuf_inline void __refuse_if() {}
template <> __unibuf_inline void __refuse_if<true>() {
  __UNIBUF_UNCOVERED(tiles_of_more_than_32_threads);
}

template <unsigned Size, class Parent>
__unibuf_inline thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  __refuse_if<(Size > 32)>();
  return thread_block_tile<Size, Parent>(coalesced_group(parent, Size));
}
__unibuf_inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  if (size == 0 || size > 32 || size & (size - 1)) {
    __unibuf_fail("asked for a tile whose size is not 1, 2, 4, 8, 16 or 32");
  }
  return coalesced_group(parent, size);
}
__unibuf_inline thread_block_tile<1> this_thread() {
  return tiled_partition<1>(this_thread_block());
}

__unibuf_inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
template <class Label>
__unibuf_inline coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  unsigned lanes = __match_any_sync(parent.__lanes, label), first = lanes & -lanes;
  unsigned firsts = __ballot_sync(parent.__lanes, first == 1u << __unibuf_lane());
  return coalesced_group(lanes, __popc(firsts & (first - 1)), __popc(firsts));
}
__unibuf_inline coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  unsigned lanes = __match_any_sync(parent.__lanes, side);
  bool split = lanes != parent.__lanes;
  return coalesced_group(lanes, split && side, 1 + split);
}

}  // namespace cooperative_groups
