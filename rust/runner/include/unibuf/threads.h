// A thread's place in the grid, and how it waits for others.
#pragma once

// The runner sets these for the thread that is running.
extern "C" {
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
}

// Being inline, it is in the object file only if its address is taken.
inline constexpr int warpSize = 32;

__unibuf_inline unsigned __unibuf_rank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__unibuf_inline unsigned __unibuf_lane() { return __unibuf_rank() & 31; }

__unibuf_inline void __syncthreads() { __unibuf_barrier(0); }
__unibuf_inline int __syncthreads_count(int predicate) {
  return __unibuf_barrier(predicate) & 0xffff;
}
__unibuf_inline int __syncthreads_and(int predicate) { return !__syncthreads_count(!predicate); }
__unibuf_inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }

__UNIBUF_DECLARE_UNCOVERED(named_barriers);
__unibuf_inline void __barrier_sync(unsigned) { __UNIBUF_UNCOVERED(named_barriers); }
__unibuf_inline void __barrier_sync_count(unsigned, unsigned) {
  __UNIBUF_UNCOVERED(named_barriers);
}

__unibuf_inline void __threadfence() { __unibuf_fence(); }
__unibuf_inline void __threadfence_block() { __unibuf_fence(); }
__unibuf_inline void __threadfence_system() { __unibuf_fence(); }

__unibuf_inline void __nanosleep(unsigned) { __unibuf_yield(); }
__unibuf_builtin clock_t clock() { return __unibuf_clock(); }
__unibuf_builtin long long clock64() { return __unibuf_clock(); }

[[noreturn]] __unibuf_inline void __trap() { __unibuf_fail("called __trap()"); }
[[noreturn]] __unibuf_inline void __brkpt() { __unibuf_fail("called __brkpt()"); }
__unibuf_inline void __prof_trigger(int) {}
