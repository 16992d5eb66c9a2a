// Groups of threads: a block, the tiles and other parts of a warp, and the grid's ranks.
#pragma once

// CUDA's header brings these in too.
#include <float.h>
#include <limits.h>
#include <stdint.h>

#include "unibuf/groups/blocks.h"
#include "unibuf/groups/lanes.h"
#include "unibuf/groups/grids.h"

namespace cooperative_groups {
template <class Group> __unibuf_inline void sync(const Group& group) { group.sync(); }
template <class Group>
__unibuf_inline auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}
template <class Group>
__unibuf_inline auto group_size(const Group& group) -> decltype(group.size()) {
  return group.size();
}

template <class Group, class Function, class... Arguments>
__unibuf_inline void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(std::forward<Arguments>(arguments)...);
}
template <class Function, class... Arguments>
__unibuf_inline auto invoke_one_broadcast(const coalesced_group& group, Function&& function,
                                          Arguments&&... arguments)
    -> decltype(group.shfl(function(std::forward<Arguments>(arguments)...), 0)) {
  decltype(group.shfl(function(std::forward<Arguments>(arguments)...), 0)) result{};
  if (group.thread_rank() == 0) result = function(std::forward<Arguments>(arguments)...);
  return group.shfl(result, 0);
}
}  // namespace cooperative_groups
