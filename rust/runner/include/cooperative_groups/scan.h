// Scans over a group of a warp's lanes.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define __UNIBUF_COMBINER(name, combined)                                         \
  template <class Value> struct name {                                            \
    __unibuf_inline Value operator()(Value a, Value b) const { return combined; } \
  };
__UNIBUF_COMBINER(plus, a + b)
__UNIBUF_COMBINER(less, b < a ? b : a)
__UNIBUF_COMBINER(greater, a < b ? b : a)
__UNIBUF_COMBINER(bit_and, (a & b))
__UNIBUF_COMBINER(bit_or, a | b)
__UNIBUF_COMBINER(bit_xor, a ^ b)

template <class Value, class Combine = plus<Value>>
__unibuf_inline auto inclusive_scan(const coalesced_group& group, Value value,
                                    Combine combine = Combine())
    -> decltype(combine(value, value)) {
  decltype(combine(value, value)) sum = value;
  for (unsigned step = 1; step < group.size(); step *= 2) {
    auto earlier = group.shfl_up(sum, step);
    if (step <= group.thread_rank()) sum = combine(sum, earlier);
  }
  return sum;
}

template <class Value, class Combine = plus<Value>>
__unibuf_inline auto exclusive_scan(const coalesced_group& group, Value value,
                                    Combine combine = Combine())
    -> decltype(combine(value, value)) {
  auto earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() ? earlier : decltype(earlier)();
}

}  // namespace cooperative_groups
