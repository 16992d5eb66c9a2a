// Kernels whose threads meet in atomics, across blocks too.

__global__ void histogram(const uchar4* bytes, int count, unsigned* bins) {
  __shared__ unsigned own[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) own[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    uchar4 four = bytes[i];
    for (unsigned char byte : {four.x, four.y, four.z, four.w}) atomicAdd(&own[byte], 1);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&bins[i], own[i]);
}

// A set with open addressing, in which zero marks a free slot.
__global__ void insert(const unsigned long long* keys, unsigned long long* slots, unsigned size) {
  unsigned long long key = keys[blockIdx.x * blockDim.x + threadIdx.x];
  for (unsigned at = __umul64hi(key * 0x9e3779b97f4a7c15, size), tries = 0; tries < size; tries++) {
    unsigned long long found = atomicCAS(&slots[(at + tries) % size], 0, key);
    if (found == 0 || found == key) return;
  }
  __trap();
}

__device__ unsigned blocksDone;

// The block that ends last adds up what all have written. The count then wraps, for the next
// launch.
__global__ void sumInOneLaunch(const double* values, volatile double* partial, double* total) {
  __shared__ double own;
  if (threadIdx.x == 0) own = 0;
  __syncthreads();
  atomicAdd_block(&own, values[blockIdx.x * blockDim.x + threadIdx.x]);
  __syncthreads();
  if (threadIdx.x > 0) return;
  partial[blockIdx.x] = own;
  __threadfence();
  if (atomicInc(&blocksDone, gridDim.x - 1) < gridDim.x - 1) return;
  __threadfence();
  for (int i = 0; i < gridDim.x; i++) *total += partial[i];
}

// Every thread takes the lock, and updates the sum and the sum of squares with plain accesses.
__global__ void sumUnderLock(const int* values, int* lock, int* sums) {
  int value = values[blockIdx.x * blockDim.x + threadIdx.x];
  for (bool done = false; !done;) {
    if (atomicCAS(lock, 0, 1) == 0) {
      __threadfence();
      sums[0] += value;
      sums[1] += value * value;
      __threadfence();
      atomicExch(lock, 0);
      done = true;
    }
  }
}

// CUDA has no atomicMax of floats, so source brings its own.
__device__ void atomicMax(float* at, float value) {
  int *bits = reinterpret_cast<int*>(at), seen = *bits, guess;
  do {
    guess = seen;
    seen = atomicCAS(bits, guess, __float_as_int(fmaxf(value, __int_as_float(guess))));
  } while (seen != guess);
}

__global__ void maximizeByLabel(const float* values, const int* labels, float* maxima) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicMax(&maxima[labels[i]], values[i]);
}

// One round of shortest paths. An edge is its start, its end and its length. Many threads may store
// the same value to `changed`.
__global__ void relax(const int3* edges, const int* before, int* after, bool* changed) {
  int3 edge = edges[blockIdx.x * blockDim.x + threadIdx.x];
  int way = before[edge.x] + edge.z;
  if (way < atomicMin(&after[edge.y], way)) *changed = true;
}
