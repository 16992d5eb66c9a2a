// Kernels whose warps work together, by intrinsics and by cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>

namespace cg = cooperative_groups;

constexpr unsigned ALL = ~0u;

// A warp has a row.
__global__ void softmax(const float* in, float* out, int columns) {
  int start = (blockIdx.x * blockDim.y + threadIdx.y) * columns;
  float most = -CUDART_INF_F, total = 0;
  for (int i = threadIdx.x; i < columns; i += warpSize) most = fmaxf(most, in[start + i]);
  for (int flip = 16; flip; flip /= 2) most = fmaxf(most, __shfl_xor_sync(ALL, most, flip));
  for (int i = threadIdx.x; i < columns; i += warpSize) total += __expf(in[start + i] - most);
  for (int step = 16; step; step /= 2) total += __shfl_down_sync(ALL, total, step);
  total = __shfl_sync(ALL, total, 0);
  for (int i = threadIdx.x; i < columns; i += warpSize)
    out[start + i] = __expf(in[start + i] - most) / total;
}

// Eight lanes have a row, and those that have none leave first.
__global__ void multiplySparse(int rows, const int* starts, const int* columns, const int* entries,
                               const int* x, int* y) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 8, sum = 0;
  unsigned busy = __ballot_sync(ALL, row < rows);
  if (row >= rows) return;
  for (int i = starts[row] + threadIdx.x % 8; i < starts[row + 1]; i += 8)
    sum += entries[i] * x[columns[i]];
  for (int step = 4; step; step /= 2) sum += __shfl_down_sync(busy, sum, step, 8);
  if (threadIdx.x % 8 == 0) y[row] = sum;
}

// One block keeps the positive values, in their order.
__global__ void keepPositive(const int* values, int* kept) {
  __shared__ int counts[32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, value = values[threadIdx.x];
  unsigned keepers = __ballot_sync(ALL, value > 0);
  if (lane == 0) counts[warp] = __popc(keepers);
  __syncthreads();
  int earlier = __reduce_add_sync(ALL, lane < warp ? counts[lane] : 0);
  if (value > 0) kept[earlier + __popc(keepers & ((1u << lane) - 1))] = value;
}

// Only __syncwarp orders these accesses.
__global__ void sumInSharedMemory(const int* values, int* sums) {
  __shared__ volatile int partial[96];
  int own = threadIdx.x;
  partial[own] = values[own];
  for (int step = 16; step; step /= 2) {
    __syncwarp();
    if (own % 32 < step) partial[own] = partial[own] + partial[own + step];
  }
  if (own % 32 == 0) sums[own / 32] = partial[own];
}

// Of the lanes that have one label, the first counts for all. The last warp is not whole.
__global__ void countLabels(const int* labels, int* counts) {
  int label = labels[blockIdx.x * blockDim.x + threadIdx.x];
  if (label < 0) return;
  unsigned peers = __match_any_sync(__activemask(), label);
  if (threadIdx.x % 32 == __ffs(peers) - 1) atomicAdd(&counts[label], __popc(peers));
}

__device__ int sumOver(cg::thread_group group, int* scratch, int value) {
  int rank = group.thread_rank();
  for (int half = group.size() / 2; half; half /= 2) {
    scratch[rank] = value;
    group.sync();
    if (rank < half) value += scratch[rank + half];
    cg::sync(group);
  }
  return value;
}

// One function serves for the block and for its tiles. The block's sum comes after theirs.
__global__ void sumByGroups(const int* values, int* sums) {
  __shared__ int scratch[64];
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<16> tile = cg::tiled_partition<16>(block);
  int value = values[block.thread_rank()], whole = sumOver(block, scratch, value);
  int part = sumOver(tile, scratch + 16 * tile.meta_group_rank(), value);
  if (tile.thread_rank() == 0) sums[tile.meta_group_rank()] = part;
  if (block.thread_rank() == 0) sums[tile.meta_group_size()] = whole;
}

// Appends each value as many times as its last two bits say, with one atomic for a group of lanes.
__global__ void repeat(const int* values, int* length, int* list) {
  int value = values[cg::this_grid().thread_rank()], copies = value & 3;
  if (copies == 0) return;
  cg::coalesced_group active = cg::coalesced_threads();
  int end = cg::inclusive_scan(active, copies), last = active.size() - 1, start = 0;
  if (active.thread_rank() == last) start = atomicAdd(length, end);
  start = active.shfl(start, last);
  for (int i = end - copies; i < end; i++) list[start + i] = value;
}

// A warp has a row, which it gives a mean of 0 and a variance of 1.
__global__ void normalize(__nv_bfloat16* rows, int columns) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  __nv_bfloat16* row = rows + warp.meta_group_rank() * columns;
  float2 sums = {0, 0};
  for (int i = warp.thread_rank(); i < columns; i += warp.size()) {
    float x = row[i];
    sums = {sums.x + x, sums.y + x * x};
  }
  sums =
      cg::reduce(warp, sums, [](float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); });
  float mean = sums.x / columns, scale = rsqrtf(sums.y / columns - mean * mean);
  for (int i = warp.thread_rank(); i < columns; i += warp.size())
    row[i] = (__bfloat162float(row[i]) - mean) * scale;
}

// Sums the products at even places and those at odd places.
__global__ void dotHalves(const float2* a, const float2* b, half2* sums) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  half2 sum = __float22half2_rn(a[i]) * __float22half2_rn(b[i]);
  for (int flip = 16; flip; flip /= 2) sum += __shfl_xor_sync(ALL, sum, flip);
  if (threadIdx.x % 32 == 0) atomicAdd(sums, sum);
}
