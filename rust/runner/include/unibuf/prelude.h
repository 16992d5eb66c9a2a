// What CUDA C has without any #include.
#pragma once

#include "hooks.h"
#include "keywords.h"

struct uint3 {
  unsigned x, y, z;
};
struct dim3 {
  unsigned x, y, z;
};

// The runner sets these for the thread that is running.
extern "C" {
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
}
