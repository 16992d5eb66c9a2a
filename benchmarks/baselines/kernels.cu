// The kernels that every contender runs. The Java workers load them as a CUBIN.

__device__ static int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void add(const float* a, const float* b, float* sum, int n) {
  int i = thread_index();
  if (i < n) sum[i] = a[i] + b[i];
}

extern "C" __global__ void increment(float* x, int n) {
  int i = thread_index();
  if (i < n) x[i] += 1;
}

extern "C" __global__ void gather(const float4* source, float4* target, int n) {
  int i = thread_index();
  if (i < n) target[i] = source[i];
}

extern "C" __global__ void linger(int millis) {
  for (int i = 0; i < 10 * millis; i++) __nanosleep(100000);
}

__device__ static long long now_nanos() {
  long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Its first thread makes it last for `nanos`.
extern "C" __global__ void increment_slowly(float* x, int n, long long nanos) {
  int i = thread_index();
  long long start = i == 0 ? now_nanos() : 0;
  if (i < n) x[i] += 1;
  for (int spins = 0; i == 0 && spins < 1000000 && now_nanos() - start < nanos; spins++) {
  }
}

// Notes the last element, and beside it whether any is not `expected`.
extern "C" __global__ void probe(const float* x, int n, float expected, float* found) {
  int i = thread_index();
  if (i < n && x[i] != expected) found[1] = 1;
  if (i == n - 1) found[0] = x[i];
}
