// The tensor cores' matrix fragments, which build but do not run.
#pragma once

#include "cuda_bf16.h"

__UNIBUF_DECLARE_UNCOVERED(wmma);

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

template <class Value> struct __element {
  typedef Value type;
};
template <> struct __element<precision::tf32> {
  typedef float type;
};

template <class Use, int Rows, int Columns, int Depth, class Value, class Layout = void>
struct fragment {
  typedef typename __element<Value>::type element_type, storage_element_type;
  enum { num_elements = (Rows * Columns + 31) / 32, num_storage_elements = num_elements };
  element_type x[num_elements];
};

#define __UNIBUF_WMMA(name)                                                      \
  template <class... Arguments> __unibuf_inline void name(const Arguments&...) { \
    __UNIBUF_UNCOVERED(wmma);                                                    \
  }
__UNIBUF_WMMA(fill_fragment)
__UNIBUF_WMMA(load_matrix_sync)
__UNIBUF_WMMA(store_matrix_sync)
__UNIBUF_WMMA(mma_sync)

__unibuf_inline float __float_to_tf32(float x) { return __UNIBUF_UNCOVERED(wmma), x; }

}  // namespace wmma
}  // namespace nvcuda
