// Linked to each module, and itself unchecked. It defines what the compiler's checks and our
// headers call, and passes each call on to the runner with the address that it came from.

using size = decltype(sizeof 0);
using bits = unsigned long long;
using caller = const void*;

// As `Kind` in run/order.rs.
enum kind : unsigned char { read, write, volatile_read, volatile_write };

// As `Hooks` in run/hooks.rs.
struct hooks {
  void (*step)(caller);
  void (*enter)(caller, caller);
  void (*leave)();
  void (*access)(const void*, size, kind, caller);
  void (*misaligned)(const void*, const void*, caller);
  void (*out_of_bounds)(const void*, bits, caller);
  void (*fail)(const char*, const char*, caller);
  unsigned (*barrier)(int, caller);
  bits (*warp)(unsigned, unsigned, bits, unsigned, caller);
  bits (*atomic_begin)(const void*, unsigned, unsigned, caller);
  void (*atomic_end)(bits);
  void (*fence)();
  void (*yield)();
  long long (*clock)();
  void (*print)(const char*, size);
  void* (*allocate)(size);
  void (*release)(void*, caller);
};

#define RUNNER __unibuf_hooks
#define CALLER __builtin_return_address(0)
// Initializers run as the library is loaded, before the runner has filled in the table.
#define IF_LOADED(hook, ...) \
  if (RUNNER.hook) RUNNER.hook(__VA_ARGS__)

extern "C" {
__attribute__((visibility("default"))) hooks __unibuf_hooks;
unsigned threadIdx[3], blockIdx[3], blockDim[3], gridDim[3];

// Each `extern __shared__` is an alias of this. As with static arrays, the alignment leaves a gap.
__attribute__((aligned(65536))) __thread char __unibuf_dynamic_shared[227 << 10];
char* __unibuf_find_dynamic_shared() { return __unibuf_dynamic_shared; }

#define ACCESS(name, bytes, how) \
  void __tsan_##name(const void* at) { IF_LOADED(access, at, bytes, how, CALLER); }
#define ACCESSES(how, bytes)     \
  ACCESS(how##bytes, bytes, how) \
  void __tsan_unaligned_##how##bytes(const void*) __attribute__((alias("__tsan_" #how #bytes)));
#define ALL_SIZES(how) \
  ACCESSES(how, 1) ACCESSES(how, 2) ACCESSES(how, 4) ACCESSES(how, 8) ACCESSES(how, 16)

ALL_SIZES(read)
ALL_SIZES(write)
ALL_SIZES(volatile_read)
ALL_SIZES(volatile_write)
ACCESS(vptr_read, 8, read)
ACCESS(vptr_update, 8, write)

void __tsan_read_range(const void* at, size bytes) { IF_LOADED(access, at, bytes, read, CALLER); }
void __tsan_write_range(const void* at, size bytes) { IF_LOADED(access, at, bytes, write, CALLER); }
void __tsan_init() {}
void __tsan_func_entry(caller from) { IF_LOADED(enter, from, CALLER); }
void __tsan_func_exit() { IF_LOADED(leave); }
void __sanitizer_cov_trace_pc() { IF_LOADED(step, CALLER); }

void __ubsan_handle_type_mismatch_v1(void* about, void* at) {
  RUNNER.misaligned(about, at, CALLER);
}
// A wrong promise of alignment is reported at the access that relies on it.
void __ubsan_handle_alignment_assumption() {}
void __ubsan_handle_out_of_bounds(void* about, void* index) {
  RUNNER.out_of_bounds(about, reinterpret_cast<bits>(index), CALLER);
}
void __ubsan_handle_divrem_overflow(void*, void*, void*) {
  RUNNER.fail("divided an integer by zero", "", CALLER);
}

// NVRTC has no memmove, so source may define its own.
__attribute__((weak)) void* memmove(void* target, const void* source, size bytes) {
  IF_LOADED(access, source, bytes, read, CALLER);
  IF_LOADED(access, target, bytes, write, CALLER);
  auto to = static_cast<volatile char*>(target);
  auto from = static_cast<const char*>(source);
  for (size done = 0; done < bytes; done++) {
    size at = to < from ? done : bytes - 1 - done;
    to[at] = from[at];
  }
  return target;
}
void* memset(void* target, int value, size bytes) {
  IF_LOADED(access, target, bytes, write, CALLER);
  for (size at = 0; at < bytes; at++) static_cast<volatile char*>(target)[at] = value;
  return target;
}
void* memcpy(void*, const void*, size) __attribute__((alias("memmove")));
void* __tsan_memcpy(void*, const void*, size) __attribute__((alias("memmove")));
void* __tsan_memmove(void*, const void*, size) __attribute__((alias("memmove")));
void* __tsan_memset(void*, int, size) __attribute__((alias("memset")));

void* malloc(size bytes) { return RUNNER.allocate(bytes); }
void free(void* block) { RUNNER.release(block, CALLER); }

int vsnprintf(char*, size, const char*, __builtin_va_list);

int printf(const char* format, ...) {
  static char text[1 << 16];
  __builtin_va_list values;
  __builtin_va_start(values, format);
  int length = vsnprintf(text, sizeof text, format, values);
  __builtin_va_end(values);
  if (length > 0) RUNNER.print(text, size(length) < sizeof text ? length : sizeof text - 1);
  return length;
}

unsigned __unibuf_barrier(int predicate) { return RUNNER.barrier(predicate, CALLER); }
bits __unibuf_warp(unsigned operation, unsigned mask, bits value, unsigned source) {
  return RUNNER.warp(operation, mask, value, source, CALLER);
}
bits __unibuf_atomic_begin(const void* at, unsigned bytes, unsigned how) {
  return RUNNER.atomic_begin(at, bytes, how, CALLER);
}
void __unibuf_atomic_end(bits value) { RUNNER.atomic_end(value); }
void __unibuf_fence() { RUNNER.fence(); }
void __unibuf_yield() { RUNNER.yield(); }
long long __unibuf_clock() { return RUNNER.clock(); }
void __unibuf_fail(const char* what) { RUNNER.fail(what, "", CALLER); }
void __unibuf_assertion_failed(const char* condition) {
  RUNNER.fail("failed the assertion ", condition, CALLER);
}
void __unibuf_never_called() {
  RUNNER.fail("called a function that the simulator does not have", "", CALLER);
}
void __cxa_pure_virtual() { RUNNER.fail("called a pure virtual function", "", CALLER); }
int __cxa_thread_atexit() { return 0; }
int __cxa_atexit() { return 0; }
void* __dso_handle;
}
