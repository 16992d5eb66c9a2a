// Groups of several blocks. Blocks run one after another here, so they cannot wait for each other.
#pragma once

__UNIBUF_DECLARE_UNCOVERED(grid_sync);
__UNIBUF_DECLARE_UNCOVERED(clusters);

namespace cooperative_groups {

struct grid_group {
  static __unibuf_inline void sync() { __UNIBUF_UNCOVERED(grid_sync); }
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
  template <class T> static __unibuf_inline T* map_shared_rank(T* at, int) {
    return __UNIBUF_UNCOVERED(clusters), at;
  }
};
__unibuf_inline cluster_group this_cluster() { return {}; }

}  // namespace cooperative_groups
