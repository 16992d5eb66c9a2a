// Kernels whose blocks work together through shared memory and barriers.
#include <cuComplex.h>

constexpr int TILE = 8;

__global__ void multiply(const float* a, const float* b, float* c, int rows, int inner,
                         int columns) {
  __shared__ float left[TILE][TILE];
  __shared__ alignas(16) float right[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  float sum = 0;
  for (int start = 0; start < inner; start += TILE) {
    left[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
    right[y][x] = column < columns && start + y < inner ? b[(start + y) * columns + column] : 0;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (row < rows && column < columns) c[row * columns + column] = sum;
}

__global__ void __launch_bounds__(TILE* TILE)
    transpose(const short* __restrict__ in, short* __restrict__ out, int rows, int columns) {
  __shared__ short tile[TILE][TILE + 1];
  int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  if (top + y < rows && left + x < columns) tile[y][x] = __ldg(&in[(top + y) * columns + left + x]);
  __syncthreads();
  if (top + x < rows && left + y < columns) out[(left + y) * rows + top + x] = tile[x][y];
}

// One allocation of dynamic shared memory holds two arrays of different types.
__global__ void findMaxima(const double* values, int count, int* indices) {
  extern __shared__ double best[];
  int* where = reinterpret_cast<int*>(best + blockDim.x);
  int own = threadIdx.x, i = blockIdx.x * blockDim.x + own;
  best[own] = i < count ? values[i] : -1e300;
  where[own] = i;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (own < half && best[own + half] > best[own]) {
      best[own] = best[own + half];
      where[own] = where[own + half];
    }
  }
  if (own == 0) indices[blockIdx.x] = where[0];
}

// Sums up a tree and then hands the partial sums down it. Each thread has two elements.
__global__ void sumPrefixes(long long* values) {
  extern __shared__ long long tree[];
  int count = 2 * blockDim.x;
  for (int i = threadIdx.x; i < count; i += blockDim.x) tree[i] = values[i];
  for (int step = 1; step < count; step *= 2) {
    __syncthreads();
    int at = 2 * step * (threadIdx.x + 1) - 1;
    if (at < count) tree[at] += tree[at - step];
  }
  for (int step = count / 4; step > 0; step /= 2) {
    __syncthreads();
    int at = 2 * step * (threadIdx.x + 1) - 1;
    if (at + step < count) tree[at + step] += tree[at];
  }
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] = tree[i];
}

__global__ void sortBitonic(int* keys) {
  __shared__ int sorted[256];
  unsigned own = threadIdx.x;
  sorted[own] = keys[own];
  for (unsigned run = 2; run <= blockDim.x; run *= 2) {
    for (unsigned gap = run / 2; gap > 0; gap /= 2) {
      __syncthreads();
      unsigned other = own ^ gap;
      if (other > own) {
        int low = min(sorted[own], sorted[other]), high = max(sorted[own], sorted[other]);
        sorted[own] = own & run ? high : low;
        sorted[other] = own & run ? low : high;
      }
    }
  }
  __syncthreads();
  keys[own] = sorted[own];
}

__constant__ float taps[5] = {1, -2, 3, 5, 0.5f};

// The threads past the end help to load, and then return before the barrier.
__global__ void convolve(const float* in, float* out, int count) {
  __shared__ float window[64 + 4];
  int first = blockIdx.x * blockDim.x, i = first + threadIdx.x;
  for (int k = threadIdx.x; k < blockDim.x + 4; k += blockDim.x)
    window[k] = in[min(max(first + k - 2, 0), count - 1)];
  if (i >= count) return;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 5; k++) sum = fmaf(taps[k], window[threadIdx.x + k], sum);
  out[i] = sum;
}

// Each block is a cube that wraps around. Each cell becomes the sum of the next one on each axis.
__global__ void addNeighbours(int* cells) {
  __shared__ int cube[2][3][5];
  uint3 at = threadIdx;
  int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  int* cell = cells + ((block * blockDim.z + at.z) * blockDim.y + at.y) * blockDim.x + at.x;
  cube[at.z][at.y][at.x] = *cell;
  __syncthreads();
  *cell = cube[(at.z + 1) % 2][at.y][at.x] + cube[at.z][(at.y + 1) % 3][at.x] +
          cube[at.z][at.y][(at.x + 1) % 5];
}

// Follows each number's Collatz sequence until the whole block has come to 1.
__global__ void countRounds(const int* starts, int* rounds, int* stillGoing) {
  int value = starts[threadIdx.x], round = 0;
  while (__syncthreads_or(value != 1)) {
    int going = __syncthreads_count(value != 1);
    if (threadIdx.x == 0) stillGoing[round] = going;
    if (value != 1) value = value % 2 ? 3 * value + 1 : value / 2;
    round++;
  }
  int allEnded = __syncthreads_and(value == 1), allFirst = __syncthreads_and(threadIdx.x == 0);
  rounds[threadIdx.x] = allEnded && !allFirst ? round : -1;
}

// Fills the table one diagonal at a time. Thread i has row i, and the table is in global memory.
__global__ void editDistance(const char* down, const char* across, int columns, int* table) {
  int row = threadIdx.x;
  for (int diagonal = 0; diagonal < blockDim.x + columns - 1; diagonal++) {
    int column = diagonal - row;
    if (column >= 0 && column < columns) {
      int* cell = table + row * columns + column;
      *cell = row == 0 || column == 0
                  ? diagonal
                  : min(min(cell[-1], cell[-columns]) + 1,
                        cell[-columns - 1] + (down[row - 1] != across[column - 1]));
    }
    __syncthreads();
  }
}

__global__ void fourier(cuFloatComplex* signal) {
  extern __shared__ cuFloatComplex bins[];
  int own = threadIdx.x;
  bins[__brev(own) >> (__clz(blockDim.x) + 1)] = signal[own];
  for (int half = 1; half < blockDim.x; half *= 2) {
    cuFloatComplex turn;
    sincospif(-(own % (2 * half)) / (float)half, &turn.y, &turn.x);
    __syncthreads();
    cuFloatComplex sum = cuCaddf(bins[own & ~half], cuCmulf(turn, bins[own | half]));
    __syncthreads();
    bins[own] = sum;
  }
  signal[own] = bins[own];
}

// A body is its position and, in w, its mass.
__global__ void attract(const float4* bodies, float3* pulls) {
  __shared__ float4 others[32];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 self = bodies[i];
  float3 pull = make_float3(0, 0, 0);
  for (int tile = 0; tile < gridDim.x; tile++) {
    others[threadIdx.x] = bodies[tile * blockDim.x + threadIdx.x];
    __syncthreads();
    for (const float4& other : others) {
      float3 to = {other.x - self.x, other.y - self.y, other.z - self.z};
      float near = rsqrtf(to.x * to.x + to.y * to.y + to.z * to.z + 0.25f);
      float strength = other.w * near * near * near;
      pull = {pull.x + to.x * strength, pull.y + to.y * strength, pull.z + to.z * strength};
    }
    __syncthreads();
  }
  pulls[i] = pull;
}
