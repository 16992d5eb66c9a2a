// language.cu's own header. The option -D gives POLYNOMIAL.
#pragma once

#include <stdint.h>

__host__ __device__ __forceinline__ uint32_t addToChecksum(uint32_t sum, uint8_t byte) {
  sum ^= byte;
  for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (sum & 1 ? POLYNOMIAL : 0);
  return sum;
}
