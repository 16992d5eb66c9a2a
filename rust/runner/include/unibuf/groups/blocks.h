// The group that any other within a block converts to, and the block itself.
#pragma once

namespace cooperative_groups {

class thread_group {
 public:
  // The group's lanes in the caller's warp, or none if the group is the whole block.
  unsigned __lanes;
  unsigned __rank, __size;

  __unibuf_inline thread_group(unsigned lanes, unsigned rank, unsigned size)
      : __lanes(lanes), __rank(rank), __size(size) {}

  __unibuf_inline void sync() const { __lanes ? __syncwarp(__lanes) : __syncthreads(); }
  __unibuf_inline unsigned long long thread_rank() const { return __rank; }
  __unibuf_inline unsigned long long num_threads() const { return __size; }
  __unibuf_inline unsigned long long size() const { return __size; }
};

class thread_block : public thread_group {
 public:
  __unibuf_inline thread_block() : thread_group(0, thread_rank(), size()) {}

  static __unibuf_inline void sync() { __syncthreads(); }

  // The whole barrier is at the wait, so a race with what comes between the two goes unseen.
  struct arrival_token {};
  static __unibuf_inline arrival_token barrier_arrive() { return {}; }
  static __unibuf_inline void barrier_wait(arrival_token&& = {}) { sync(); }

  static __unibuf_inline unsigned thread_rank() { return __unibuf_rank(); }
  static __unibuf_inline unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static __unibuf_inline unsigned size() { return num_threads(); }
  static __unibuf_inline dim3 group_index() { return blockIdx; }
  static __unibuf_inline dim3 thread_index() { return threadIdx; }
  static __unibuf_inline dim3 dim_threads() { return blockDim; }
  static __unibuf_inline dim3 group_dim() { return blockDim; }
};

template <unsigned MostThreads = 1024> struct block_tile_memory {};

__unibuf_inline thread_block this_thread_block() { return {}; }
template <unsigned MostThreads>
__unibuf_inline thread_block this_thread_block(block_tile_memory<MostThreads>&) {
  return {};
}

}  // namespace cooperative_groups
