// What NVRTC takes, and a host's compiler needs help with.
#define M 4
#define N 64

#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <driver_types.h>

namespace cg = cooperative_groups;

__global__ void hinted(const int* values, int* sum) {
  values = (const int*)__builtin_assume_aligned(values, 16);
#pragma unroll
  int i = 0;
#pragma unroll 0
  for (; i < M; i++) *sum += values[i];
}

namespace {
__device__ int* scratch() {
  extern __shared__ int cells[];
  return cells;
}
}  // namespace

__global__ void reverse(int* values) {
  scratch()[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = scratch()[blockDim.x - 1 - threadIdx.x];
}

struct alignas(64) Line {
  int first;
};

__global__ void allocateAligned(int* offsets) {
  Line *one = new Line{1}, *two = new Line[2];
  two[1] = *one;
  volatile size_t both = (size_t)one | (size_t)two;
  offsets[threadIdx.x] = both % 64 + two[1].first - 1;
  delete one;
  delete[] two;
}

__device__ void* memmove(void* target, const void* source, size_t size) {
  for (size_t at = 0; at < size; at++) ((char*)target)[at] = ((const char*)source)[at];
  return target;
}

__global__ void shift(int* values) { memmove(values, values + 1, 3 * sizeof(int)); }

__global__ void measureRuntimeTypes(int* out) {
  for (size_t size :
       {sizeof(cudaChannelFormatDesc), sizeof(cudaResourceType), sizeof(cudaMipmappedArray_t),
        sizeof(cudaIpcMemHandle_t), sizeof(cudaMemPoolPtrExportData)})
    *out++ = size;
}

__global__ void groupsTogether(int* out) {
  __shared__ int places[N];
  auto grid = cg::this_grid();
  auto block = cg::this_thread_block();
  auto warp = cg::tiled_partition<32>(block);
  places[threadIdx.x] = grid.thread_index().x;
  auto arrival = block.barrier_arrive();
  int own = cg::invoke_one_broadcast(warp, [&] { return 1000 * (threadIdx.x / 32); });
  block.barrier_wait(std::move(arrival));
  out[grid.thread_rank()] = places[N - 1 - threadIdx.x] + own + grid.dim_threads().x;
}
