// What the headers may ask of the runner. The runner tells the user's line from the address that a
// hook returns to, so whatever calls one must be inlined: declare it __unibuf_inline.
#pragma once

#define __unibuf_inline __attribute__((always_inline)) inline

enum __unibuf_warp_operation {
  // Orders the lanes' accesses to memory, as __syncwarp does.
  __unibuf_warp_sync,
  // Gives the value of the lane `source`, or garbage if that lane takes no part.
  __unibuf_warp_shuffle,
  // Gives the mask of the lanes whose value is not zero.
  __unibuf_warp_ballot,
  // Gives the mask of the lanes whose value equals the caller's.
  __unibuf_warp_match,
  // Gives the mask of the lanes that come to this very call. The mask given is ignored.
  __unibuf_warp_active,
};

enum __unibuf_atomic_kind {
  // Builds on the old value: add, subtract, increment, and, or, xor.
  __unibuf_atomic_accumulate,
  // Keeps the old value or replaces it: compare and swap, min, max. A plain read before such an
  // atomic is a common way to guess the old value, and is no race.
  __unibuf_atomic_select,
  // Replaces the old value, whatever it is.
  __unibuf_atomic_exchange,
};

extern "C" {
// Waits for the block's threads. Returns how many gave a predicate other than zero in the low 16
// bits, and how many came in the high 16.
unsigned __unibuf_barrier(int predicate);

// Waits for the lanes in `mask` that have not returned.
unsigned long long __unibuf_warp(__unibuf_warp_operation operation, unsigned mask,
                                 unsigned long long value, unsigned source);

// An atomic of 2, 4 or 8 bytes is one begin, which gives the old bits, and one end, which stores
// the new ones. No other thread runs between them.
unsigned long long __unibuf_atomic_begin(const volatile void* at, unsigned size,
                                         __unibuf_atomic_kind kind);
void __unibuf_atomic_end(unsigned long long bits);

// Any __threadfence.
void __unibuf_fence();

// Lets other threads run.
void __unibuf_yield();

// A count that only grows.
long long __unibuf_clock();

// Ends the launch as a fault. The text completes "the thread ...": "called __trap()".
[[noreturn]] void __unibuf_fail(const char* what);
[[noreturn]] void __unibuf_assertion_failed(const char* condition);

int printf(const char* format, ...);
void* malloc(decltype(sizeof 0) size);
void free(void* block);
void* memcpy(void* target, const void* source, decltype(sizeof 0) size);
void* memmove(void* target, const void* source, decltype(sizeof 0) size);
void* memset(void* target, int value, decltype(sizeof 0) size);
}

// A kernel that can reach a call of this is refused before it runs. In the refusal, each underscore
// of the feature's name is a space. Declare the feature once, outside any namespace or class.
#define __UNIBUF_DECLARE_UNCOVERED(feature) extern "C" void __unibuf_uncovered_##feature()
#define __UNIBUF_UNCOVERED(feature) __unibuf_uncovered_##feature()
