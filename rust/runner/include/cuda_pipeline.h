// A thread's asynchronous copies, which build but do not run.
#pragma once

__UNIBUF_DECLARE_UNCOVERED(asynchronous_copies);

__unibuf_inline void __pipeline_memcpy_async(void*, const void*, size_t, size_t = 0) {
  __UNIBUF_UNCOVERED(asynchronous_copies);
}
__unibuf_inline void __pipeline_commit() { __UNIBUF_UNCOVERED(asynchronous_copies); }
__unibuf_inline void __pipeline_wait_prior(size_t) { __UNIBUF_UNCOVERED(asynchronous_copies); }
