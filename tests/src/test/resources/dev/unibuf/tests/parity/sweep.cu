// Each thread works out every expression of a sweep, for its own three operands.
// Sweep.java puts the types Stored and Operand before this, and defines evaluate() after it.

// Takes each result as 64 bits: an integer widened, or a floating-point number as a double.
struct Results {
  long long* next;

  __device__ void put(long long bits) {
    *next = bits;
    next += gridDim.x * blockDim.x;
  }
  template <class Integer> __device__ void operator()(Integer x) { put(x); }
  __device__ void operator()(float x) { put(__double_as_longlong(x)); }
  __device__ void operator()(double x) { put(__double_as_longlong(x)); }
#ifdef __CUDA_BF16_TYPES_EXIST__
  __device__ void operator()(__half x) { (*this)(__half2float(x)); }
  __device__ void operator()(__nv_bfloat16 x) { (*this)(__bfloat162float(x)); }
#endif
};

// The cell is the thread's own 8 bytes of global memory.
__device__ void evaluate(Operand a, Operand b, Operand c, Operand* cell, Results& result);

__global__ void sweep(const Stored* operands, long long* cells, long long* results) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const Stored* own = operands + 3 * thread;
  Results result = {results + thread};
  evaluate(Operand(own[0]), Operand(own[1]), Operand(own[2]), (Operand*)(cells + thread), result);
}
