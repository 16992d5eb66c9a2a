// Groups of several blocks. Blocks run one after another here, so they cannot wait for each other.
#pragma once

__UNIBUF_DECLARE_UNCOVERED(grid_sync);

namespace cooperative_groups {

struct grid_group {
  static __unibuf_inline void sync() { __UNIBUF_UNCOVERED(grid_sync); }
  struct arrival_token {};
  static __unibuf_inline arrival_token barrier_arrive() { return sync(), arrival_token(); }
  static __unibuf_inline void barrier_wait(arrival_token&&) { sync(); }
  // Whoever is given a plain group may wait for it.
  __unibuf_inline operator thread_group() const { return sync(), thread_block(); }

  static __unibuf_inline bool is_valid() { return false; }
  static __unibuf_inline unsigned long long block_rank() {
    return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static __unibuf_inline unsigned long long num_blocks() {
    return (unsigned long long)gridDim.x * gridDim.y * gridDim.z;
  }
  static __unibuf_inline unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static __unibuf_inline unsigned long long num_threads() {
    return num_blocks() * thread_block::size();
  }
  static __unibuf_inline unsigned long long size() { return num_threads(); }
  static __unibuf_inline dim3 block_index() { return blockIdx; }
  static __unibuf_inline dim3 dim_blocks() { return gridDim; }
  static __unibuf_inline dim3 group_dim() { return gridDim; }
  static __unibuf_inline dim3 dim_threads() {
    return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
  }
  static __unibuf_inline dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
  }
};
__unibuf_inline grid_group this_grid() { return {}; }

#define __UNIBUF_OF_A_CLUSTER(Result, name) \
  static __unibuf_inline Result name() { return __UNIBUF_UNCOVERED(clusters), Result(); }
struct cluster_group {
  __UNIBUF_OF_A_CLUSTER(void, sync)
  __UNIBUF_OF_A_CLUSTER(unsigned, thread_rank)
  __UNIBUF_OF_A_CLUSTER(unsigned, block_rank)
  __UNIBUF_OF_A_CLUSTER(unsigned, num_threads)
  __UNIBUF_OF_A_CLUSTER(unsigned, num_blocks)
  __UNIBUF_OF_A_CLUSTER(unsigned, size)
  __UNIBUF_OF_A_CLUSTER(dim3, block_index)
  __UNIBUF_OF_A_CLUSTER(dim3, dim_blocks)
  __UNIBUF_OF_A_CLUSTER(dim3, dim_threads)
  template <class Value> static __unibuf_inline Value* map_shared_rank(Value* at, int) {
    return __UNIBUF_UNCOVERED(clusters), at;
  }
};
__unibuf_inline cluster_group this_cluster() { return {}; }

}  // namespace cooperative_groups
