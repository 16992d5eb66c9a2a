// A group's asynchronous copies, which build but do not run.
#pragma once

#include "../cooperative_groups.h"
#include "../cuda_pipeline.h"

namespace cooperative_groups {
template <class... Arguments> __unibuf_inline void memcpy_async(const Arguments&...) {
  __UNIBUF_UNCOVERED(asynchronous_copies);
}
template <class Group> __unibuf_inline void wait(const Group&) {
  __UNIBUF_UNCOVERED(asynchronous_copies);
}
template <unsigned Stages, class Group> __unibuf_inline void wait_prior(const Group& group) {
  wait(group);
}
}  // namespace cooperative_groups
