// Half precision: 5 bits of exponent and 10 of fraction.
#pragma once

#define __CUDA_FP16_TYPES_EXIST__

#define __UNIBUF_ONE __half
#define __UNIBUF_TWO __half2
#define __UNIBUF_ONE_RAW __half_raw
#define __UNIBUF_TWO_RAW __half2_raw
#define __UNIBUF_OTHER __nv_bfloat16
#define __UNIBUF_FRACTION 10
#define __UNIBUF_NAME(before, after) before##half##after
#include "unibuf/narrow/format.h"

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

__unibuf_builtin __half2 __half2half2(__half h) { return make_half2(h, h); }

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
