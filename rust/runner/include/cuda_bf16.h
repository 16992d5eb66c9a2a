// bfloat16: 8 bits of exponent and 7 of fraction.
#pragma once

#include "cuda_fp16.h"

#define __CUDA_BF16_TYPES_EXIST__

#define __UNIBUF_ONE __nv_bfloat16
#define __UNIBUF_TWO __nv_bfloat162
#define __UNIBUF_ONE_RAW __nv_bfloat16_raw
#define __UNIBUF_TWO_RAW __nv_bfloat162_raw
#define __UNIBUF_OTHER __half
#define __UNIBUF_FRACTION 7
#define __UNIBUF_NAME(before, after) before##bfloat16##after
#include "unibuf/narrow/format.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

__unibuf_inline __half::__half(const __nv_bfloat16& x) : __half((float)x) {}
__unibuf_inline __nv_bfloat16::__nv_bfloat16(const __half& x) : __nv_bfloat16((float)x) {}

__unibuf_builtin __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 h) {
  return make_bfloat162(h, h);
}

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
