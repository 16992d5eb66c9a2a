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
