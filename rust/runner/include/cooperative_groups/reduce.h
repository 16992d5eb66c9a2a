// A reduction over a group of a warp's lanes.
#pragma once

#include "scan.h"

namespace cooperative_groups {

template <class Value, class Combine>
__unibuf_inline auto reduce(const coalesced_group& group, Value value, Combine combine)
    -> decltype(combine(value, value)) {
  unsigned size = group.size();
  if (size & (size - 1)) return group.shfl(inclusive_scan(group, value, combine), size - 1);
  decltype(combine(value, value)) sum = value;
  for (unsigned step = size / 2; step; step /= 2)
    sum = combine(sum, group.shfl(sum, group.thread_rank() ^ step));
  return sum;
}

}  // namespace cooperative_groups
