// Sound code that a plain race check would report. All run as 4 blocks of 64 threads on zeroes, and
// leave their answer in out[0].

#define SOUND(name) __global__ void name(int* out)
#define RANK (blockIdx.x * blockDim.x + threadIdx.x)

SOUND(manyStoreOneValue) {
  __shared__ int found;
  found = 7;
  __syncthreads();
  out[0] = found;
}

SOUND(lockOfAtomicsAndFences) {
  while (atomicCAS(out + 1, 0, 1) != 0) continue;
  __threadfence();
  out[0] += 1;
  __threadfence();
  atomicExch(out + 1, 0);
}

SOUND(returnBeforeABarrier) {
  __shared__ int tile[40];
  if (threadIdx.x >= 40) return;
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  atomicAdd(out, tile[39 - threadIdx.x]);
}

SOUND(guessForACompareAndSwap) {
  int seen = out[0], guess;
  do {
    guess = seen;
    seen = atomicCAS(out, guess, guess + 2);
  } while (seen != guess);
}

SOUND(lastBlockSums) {
  if (threadIdx.x != 0) return;
  out[2 + blockIdx.x] = blockIdx.x + 1;
  __threadfence();
  if (atomicAdd(out + 1, 1) != gridDim.x - 1) return;
  __threadfence();
  for (unsigned block = 0; block < gridDim.x; block++) out[0] += out[2 + block];
}

SOUND(flagBetweenWarps) {
  __shared__ volatile int ready;
  __shared__ int message;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    message = 5;
    __threadfence_block();
    ready = 1;
  } else if (threadIdx.x == 0) {
    while (!ready) continue;
    __threadfence_block();
    atomicAdd(out, message);
  }
}

SOUND(lanesOrderedBySyncwarp) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 1;
  __syncwarp();
  atomicAdd(out, tile[threadIdx.x ^ 1]);
}

SOUND(neighbouringBytes) {
  __shared__ int words[16];
  reinterpret_cast<char*>(words)[threadIdx.x] = 1;
  __syncthreads();
  if (RANK == 0) out[0] = words[15];
}

__device__ int countOf(int depth) { return depth ? countOf(depth - 1) : __syncthreads_count(1); }

SOUND(barriersInFunctions) {
  if (threadIdx.x >= 40) return;
  int sum = 0;
  for (int round = 0; round < 3; round++) sum += countOf(round) + countOf(0);
  out[0] = sum;
}

SOUND(localArraysAsVectors) {
  int one = 1, first[2], two = 2, second[2], three = 3;
  *(int2*)first = make_int2(one, two);
  *(int2*)second = *(int2*)first;
  out[0] = second[0] + second[1] + three;
}

SOUND(shuffleFromAnAbsentLaneIsDropped) {
  int lane = threadIdx.x % 32, sum = 1;
  if (lane >= 20) return;
  for (int step = 16; step; step /= 2) {
    int other = __shfl_down_sync(0xfffff, sum, step);
    if (lane + step < 20) sum += other;
  }
  if (RANK == 0) out[0] = sum;
}
