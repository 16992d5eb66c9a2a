// CUDA's keywords. The runner finds kernels and variables in the object file by their alignments,
// which src/build/symbols.rs names.
#pragma once

#define __global__ __attribute__((used, aligned(256)))
#define __constant__ __attribute__((used, aligned(2048)))
// The alignment also leaves a gap after each array, in which an overrun is seen.
#define __shared__ thread_local __attribute__((aligned(65536)))
#define __device__
#define __host__
#define __managed__
