// CUB's common collectives of a block and of a warp, which build but do not run.
#pragma once

__UNIBUF_DECLARE_UNCOVERED(CUB);

namespace cuda {
template <class = void> struct maximum {};
template <class = void> struct minimum {};
namespace std {
template <class = void> struct plus {};
}  // namespace std
}  // namespace cuda

namespace cub {

struct Sum {};
struct Max {};
struct Min {};
struct NullType {};

#define __UNIBUF_CUB_ALGORITHMS(Name, NAME)                                  \
  enum Block##Name##Algorithm {                                              \
    BLOCK_##NAME##_DIRECT, BLOCK_##NAME##_STRIPED, BLOCK_##NAME##_VECTORIZE, \
        BLOCK_##NAME##_TRANSPOSE, BLOCK_##NAME##_WARP_TRANSPOSE,             \
        BLOCK_##NAME##_WARP_TRANSPOSE_TIMESLICED                             \
  }
__UNIBUF_CUB_ALGORITHMS(Load, LOAD);
__UNIBUF_CUB_ALGORITHMS(Store, STORE);
enum BlockReduceAlgorithm {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

#define __UNIBUF_CUB_METHOD(name)                                                 \
  template <class... Arguments> __unibuf_inline Value name(const Arguments&...) { \
    return __UNIBUF_UNCOVERED(CUB), Value();                                      \
  }

template <class Value> struct __collective {
  struct TempStorage {};

  __collective() = default;
  __unibuf_inline __collective(TempStorage&) {}

  __UNIBUF_CUB_METHOD(Sum)
  __UNIBUF_CUB_METHOD(Max)
  __UNIBUF_CUB_METHOD(Min)
  __UNIBUF_CUB_METHOD(Reduce)
  __UNIBUF_CUB_METHOD(HeadSegmentedSum)
  __UNIBUF_CUB_METHOD(TailSegmentedSum)
  __UNIBUF_CUB_METHOD(InclusiveSum)
  __UNIBUF_CUB_METHOD(ExclusiveSum)
  __UNIBUF_CUB_METHOD(InclusiveScan)
  __UNIBUF_CUB_METHOD(ExclusiveScan)
  __UNIBUF_CUB_METHOD(Scan)
  __UNIBUF_CUB_METHOD(Broadcast)
  __UNIBUF_CUB_METHOD(Load)
  __UNIBUF_CUB_METHOD(Store)
  __UNIBUF_CUB_METHOD(Sort)
  __UNIBUF_CUB_METHOD(SortDescending)
  __UNIBUF_CUB_METHOD(SortBlockedToStriped)
  __UNIBUF_CUB_METHOD(SortDescendingBlockedToStriped)
};

template <class Value, int...> using BlockReduce = __collective<Value>;
template <class Value, int...> using BlockScan = __collective<Value>;
template <class Value, int...> using BlockLoad = __collective<Value>;
template <class Value, int...> using BlockStore = __collective<Value>;
template <class Value, int...> using WarpReduce = __collective<Value>;
template <class Value, int...> using WarpScan = __collective<Value>;
template <class Value, int, int, class = NullType, int...>
using BlockRadixSort = __collective<Value>;

}  // namespace cub
