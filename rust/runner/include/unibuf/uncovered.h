// Built-in functions of recent cards, which build but do not run.
#pragma once

#define __UNIBUF_STUB(feature, Result, name)                                \
  template <class... Arguments> __unibuf_inline Result name(Arguments...) { \
    return __UNIBUF_UNCOVERED(feature), Result();                           \
  }

__UNIBUF_DECLARE_UNCOVERED(clusters);
__UNIBUF_STUB(clusters, dim3, __clusterDim)
__UNIBUF_STUB(clusters, dim3, __clusterGridDimInClusters)
__UNIBUF_STUB(clusters, dim3, __clusterIdx)
__UNIBUF_STUB(clusters, dim3, __clusterRelativeBlockIdx)
__UNIBUF_STUB(clusters, unsigned, __clusterDimIsSpecified)
__UNIBUF_STUB(clusters, unsigned, __clusterRelativeBlockRank)
__UNIBUF_STUB(clusters, unsigned, __clusterSizeInBlocks)
__UNIBUF_STUB(clusters, unsigned, __cluster_query_shared_rank)
__UNIBUF_STUB(clusters, __unibuf_plain<void*>::type, __cluster_map_shared_rank)
__UNIBUF_STUB(clusters, void, __cluster_barrier_arrive)
__UNIBUF_STUB(clusters, void, __cluster_barrier_arrive_relaxed)
__UNIBUF_STUB(clusters, void, __cluster_barrier_wait)
__UNIBUF_STUB(clusters, void, __threadfence_cluster)

__UNIBUF_DECLARE_UNCOVERED(DPX_instructions);
#define __UNIBUF_DPX_SIGNED(name, suffix)                  \
  __UNIBUF_STUB(DPX_instructions, int, name##_s32##suffix) \
  __UNIBUF_STUB(DPX_instructions, unsigned, name##_s16x2##suffix)
#define __UNIBUF_DPX_ALL(name)                          \
  __UNIBUF_DPX_SIGNED(name, )                           \
  __UNIBUF_STUB(DPX_instructions, unsigned, name##_u32) \
  __UNIBUF_STUB(DPX_instructions, unsigned, name##_u16x2)
#define __UNIBUF_DPX(end)                  \
  __UNIBUF_DPX_ALL(__vi##end##3)           \
  __UNIBUF_DPX_ALL(__viadd##end)           \
  __UNIBUF_DPX_ALL(__vib##end)             \
  __UNIBUF_DPX_SIGNED(__vi##end, _relu)    \
  __UNIBUF_DPX_SIGNED(__vi##end##3, _relu) \
  __UNIBUF_DPX_SIGNED(__viadd##end, _relu)
__UNIBUF_DPX(min)
__UNIBUF_DPX(max)

__UNIBUF_DECLARE_UNCOVERED(atomics_with_a_memory_order);
enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};
#define __UNIBUF_ORDERED(name)                                                             \
  template <class T, class... Rest> __unibuf_inline T __nv_atomic_##name(T* at, Rest...) { \
    return __UNIBUF_UNCOVERED(atomics_with_a_memory_order), *at;                           \
  }
#define __UNIBUF_ORDERED_UPDATE(name) __UNIBUF_ORDERED(name) __UNIBUF_ORDERED(fetch_##name)
#define __UNIBUF_ORDERED_ACCESS(name) __UNIBUF_ORDERED(name) __UNIBUF_ORDERED(name##_n)
__UNIBUF_ORDERED_UPDATE(add)
__UNIBUF_ORDERED_UPDATE(sub)
__UNIBUF_ORDERED_UPDATE(and)
__UNIBUF_ORDERED_UPDATE(or)
__UNIBUF_ORDERED_UPDATE(xor)
__UNIBUF_ORDERED_UPDATE(min)
__UNIBUF_ORDERED_UPDATE(max)
__UNIBUF_ORDERED_ACCESS(load)
__UNIBUF_ORDERED_ACCESS(store)
__UNIBUF_ORDERED_ACCESS(exchange)
__UNIBUF_ORDERED_ACCESS(compare_exchange)
__UNIBUF_STUB(atomics_with_a_memory_order, void, __nv_atomic_thread_fence)

__UNIBUF_DECLARE_UNCOVERED(conditional_graph_nodes);
typedef unsigned long long cudaGraphConditionalHandle;
__UNIBUF_STUB(conditional_graph_nodes, void, cudaGraphSetConditional)
