// Each kernel has one bug, and a report must name each line that is marked "here".
// All run as 2 blocks of 64 threads with 256 bytes of dynamic shared memory. `in` is declared as
// read, both regions hold 128 ints, and `n` is 128.

#define BUG(name) __global__ void name(const int* in, int* out, int n)
#define RANK (blockIdx.x * blockDim.x + threadIdx.x)

__constant__ int taps[4] = {1, 2, 3, 4};
__device__ int totals[4];
extern __shared__ int dynamic[];

struct Triple {
  int a, b, c;
};

struct Large {
  int parts[48];
};

BUG(readPastTheEnd) {
  out[RANK] = in[RANK + 1];  // here
}

BUG(writePastTheEnd) {
  out[RANK + 1] = 1;  // here
}

BUG(readBeforeTheStart) {
  out[RANK] = in[(int)RANK - 1];  // here
}

BUG(writeToWhatIsRead) {
  if (RANK == 70) const_cast<int*>(in)[3] = 1;  // here
}

BUG(writeToConstant) {
  int* tap = taps + 1;
  if (RANK == 5) *tap = 1;  // here
}

BUG(missingBarrier) {
  __shared__ int tile[64];
  tile[threadIdx.x] = in[RANK];        // here
  out[RANK] = tile[63 - threadIdx.x];  // here
}

BUG(missingBarrierBeforeReuse) {
  __shared__ int tile[64];
  for (int round = 0; round < 2; round++) {
    tile[threadIdx.x] = round;  // here
    __syncthreads();
    out[RANK] += tile[63 - threadIdx.x];  // here
  }
}

BUG(twoBlocksWriteOneElement) {
  if (threadIdx.x == 0) out[7] = blockIdx.x + 1;  // here
}

BUG(sumWithoutAtomics) {
  out[0] += in[RANK];  // here
}

BUG(plainStoreAmongAtomics) {
  if (RANK == 0) out[0] = 0;  // here
  atomicAdd(out, 1);          // here
}

BUG(lockstep) {
  __shared__ volatile int sums[64];
  sums[threadIdx.x] = in[RANK];
  __syncthreads();
  if (threadIdx.x < 2) sums[threadIdx.x] += sums[threadIdx.x + 2] + 1;  // here
  if (threadIdx.x < 1) sums[threadIdx.x] += sums[threadIdx.x + 1];      // here
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

BUG(barrierThatSomeSkip) {
  if (threadIdx.x < 32) __syncthreads();  // here
  out[RANK] = 1;                          // here
}

__device__ int meet(int value) { return __syncthreads_count(value); }
__device__ void put(int* out, int value) { out[RANK] = value; }

BUG(barrierInAFunctionThatSomeSkip) {
  int count = 0;
  if (threadIdx.x < 32) count = meet(1);  // here
  put(out, count);                        // here
}

BUG(twoCallsOfOneBarrier) {
  if (threadIdx.x % 2) {
    meet(0);  // here
  } else {
    meet(1);  // here
  }
}

__device__ int sumOf(Triple triple) { return triple.a + triple.b + triple.c; }

BUG(overrunByAnArgument) {
  out[RANK] = sumOf(((const Triple*)in)[42]);  // here
}

BUG(raceByAnArgument) {
  __shared__ float4 tile[64];
  auto first = [](float4 vector) { return vector.x; };
  tile[threadIdx.x] = {};                    // here
  out[RANK] = first(tile[threadIdx.x ^ 1]);  // here
}

BUG(changeOfWhatAllStore) {
  __shared__ int flag;
  flag = 0;                         // here
  if (threadIdx.x == 63) flag = 5;  // here
}

struct Best {
  int count, scores[4];
  __device__ void add(int score) { scores[count++] = score; }  // here: overrunOfALastMember
};

BUG(overrunOfALastMember) {
  Best best = {};
  for (int i = 0; i <= 4; i++) best.add(i);
}

BUG(twoBarriers) {
  if (threadIdx.x % 2) {
    __syncthreads();  // here
  } else {
    __syncthreads();  // here
  }
}

BUG(shuffleThatSomeSkip) {
  if (threadIdx.x % 32 < 16) out[RANK] = __shfl_down_sync(~0u, n, 1);  // here
  __syncthreads();                                                     // here
}

BUG(misalignedVector) {
  out[RANK] = reinterpret_cast<const float4*>(in + 1)->x;  // here
}

BUG(misalignedCopy) {
  float4 four = *reinterpret_cast<const float4*>(in + 1);  // here
  out[RANK] = four.x;
}

BUG(unwrittenShared) {
  __shared__ int count;
  atomicAdd(&count, 1);  // here
  __syncthreads();
  out[RANK] = count;
}

BUG(overrunOfStaticShared) {
  __shared__ int tile[63];
  int* row = tile;
  row[threadIdx.x] = 1;  // here
}

BUG(overrunOfDynamicShared) {
  dynamic[threadIdx.x + 1] = 1;  // here
}

BUG(overrunOfLocal) {
  int best[4] = {};
  for (int i = 0; i <= n / 32; i++) best[i] = i;  // here
  out[RANK] = best[0];
}

BUG(overrunOfConstant) {
  out[RANK] = taps[threadIdx.x % 5];  // here
}

BUG(overrunOfVariable) {
  atomicAdd(totals + threadIdx.x % 5, 1);  // here
}

BUG(overrunByMemcpy) {
  if (RANK == 0) memcpy(out + 1, in, n * sizeof(int));  // here
}

BUG(overrunByMemset) {
  if (RANK == 0) memset(out, 0, n * sizeof(int) + 1);  // here
}

BUG(overrunByStruct) {
  if (RANK == 0) reinterpret_cast<Triple*>(out)[42] = *reinterpret_cast<const Triple*>(in);  // here
}

BUG(overrunByLargeStruct) {
  if (RANK == 0) *reinterpret_cast<Large*>(out) = reinterpret_cast<const Large*>(in)[2];  // here
}

BUG(overrunByAtomic) {
  atomicAdd(out + n, 1);  // here
}

BUG(useAfterFree) {
  int* block = (int*)malloc(8);
  free(block);
  *block = 1;  // here
}

BUG(nullPointer) {
  int* nothing = n ? nullptr : out;
  nothing[2] = 1;  // here
}

BUG(failedAssert) {
  assert(RANK != 99);  // here
}

BUG(trap) {
  if (RANK == 1) __trap();  // here
}

BUG(endlessLoop) {
  while (n) continue;  // here
}

BUG(emptyLoop) {
  while (true);  // here
}

__device__ int deeper(int n) { return deeper(n + 1) + 1; }  // here: endlessRecursion

BUG(endlessRecursion) { out[RANK] = deeper(n); }

BUG(divisionByZero) {
  out[RANK] = n / in[RANK];  // here
}

BUG(overflowingDivision) {
  out[RANK] = (n << 24) / (in[RANK] - 1);  // here
}

BUG(tooMuchStaticShared) {  // here
  __shared__ int tile[12 * 1024 + 1];
  tile[threadIdx.x] = n;
  out[RANK] = tile[threadIdx.x];
}
