// One 16-bit float format. cuda_fp16.h and cuda_bf16.h each include this, after they define:
//   __UNIBUF_ONE, __UNIBUF_TWO          the type and its pair
//   __UNIBUF_ONE_RAW, __UNIBUF_TWO_RAW  their bits as plain structs
//   __UNIBUF_OTHER                      the other format's type
//   __UNIBUF_FRACTION                   the bits of fraction
//   __UNIBUF_NAME(before, after)        a function's name, with the format's in the middle
#include "encoding.h"
#include "types.h"
#include "conversions.h"
#include "arithmetic.h"
#include "comparisons.h"

#undef __UNIBUF_ONE
#undef __UNIBUF_TWO
#undef __UNIBUF_ONE_RAW
#undef __UNIBUF_TWO_RAW
#undef __UNIBUF_OTHER
#undef __UNIBUF_FRACTION
#undef __UNIBUF_NAME
