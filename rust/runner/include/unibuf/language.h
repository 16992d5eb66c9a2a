// The macros, qualifiers and bits of the standard library that NVRTC has built in.
#pragma once

// NVRTC lets source define its own min or atomicAdd. So does a template, since overload resolution
// prefers the plain function.
#define __unibuf_builtin template <int = 0> __unibuf_inline

// For long arithmetic on values alone, which runs faster and builds sooner out of line and
// unchecked. It may call only libm and its own kind.
#ifdef __clang__
#define __unibuf_pure __attribute__((no_sanitize("thread", "undefined", "coverage"))) inline
#else
#define __unibuf_pure \
  __attribute__((no_sanitize("thread", "undefined"), no_sanitize_coverage)) inline
#endif

#define __UNIBUF_SIMULATOR__ 1
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDA_ARCH__ 900
#define __CUDA_ARCH_LIST__ 900
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define CUDART_VERSION 13000

// Source takes these for a sign that the host's headers are there.
#undef __GNUC__
#undef __linux__
#undef __unix__

#define __forceinline__ inline
#define __noinline__
#define __inline_hint__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __cluster_dims__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __builtin_assume(...) ((void)0)

#define NULL 0

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __unibuf_assertion_failed(#__VA_ARGS__))
#endif

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;
typedef __builtin_va_list va_list;

// The host's compilers take only their own attribute in `__shared__ alignas(16) float tile[64]`.
template <class T> constexpr size_t __unibuf_boundary() { return alignof(T); }
template <size_t bytes> constexpr size_t __unibuf_boundary() { return bytes ? bytes : 1; }
#define alignas(...) __align__((__unibuf_boundary<__VA_ARGS__>()))

template <class T> struct __unibuf_plain {
  typedef T type;
};
template <class T> struct __unibuf_plain<T&> {
  typedef T type;
};
template <class T> struct __unibuf_plain<T&&> {
  typedef T type;
};

namespace std {
template <class T> class initializer_list {
  const T* __first;
  size_t __count;

  __unibuf_inline constexpr initializer_list(const T* first, size_t count)
      : __first(first), __count(count) {}

 public:
  typedef T value_type;
  typedef const T &reference, &const_reference, *iterator, *const_iterator;
  typedef size_t size_type;

  __unibuf_inline constexpr initializer_list() : __first(nullptr), __count(0) {}
  __unibuf_inline constexpr size_t size() const { return __count; }
  __unibuf_inline constexpr const T* begin() const { return __first; }
  __unibuf_inline constexpr const T* end() const { return __first + __count; }
};

template <class T> __unibuf_inline constexpr typename __unibuf_plain<T>::type&& move(T&& value) {
  return static_cast<typename __unibuf_plain<T>::type&&>(value);
}
template <class T> __unibuf_inline constexpr T&& forward(typename __unibuf_plain<T>::type& value) {
  return static_cast<T&&>(value);
}
template <class T> __unibuf_inline constexpr T&& forward(typename __unibuf_plain<T>::type&& value) {
  return static_cast<T&&>(value);
}
}  // namespace std

__unibuf_inline void* operator new(size_t, void* at) noexcept { return at; }
__unibuf_inline void* operator new[](size_t, void* at) noexcept { return at; }
__unibuf_inline void* operator new(size_t size) { return malloc(size); }
__unibuf_inline void* operator new[](size_t size) { return malloc(size); }
__unibuf_inline void operator delete(void* block) noexcept { free(block); }
__unibuf_inline void operator delete[](void* block) noexcept { free(block); }
__unibuf_inline void operator delete(void* block, size_t) noexcept { free(block); }
__unibuf_inline void operator delete[](void* block, size_t) noexcept { free(block); }

// A type that is aligned beyond malloc's blocks is preceded by the address of its block.
namespace std {
enum class align_val_t : size_t {};
}
#define __UNIBUF_ALIGNED_NEW(new, delete)                                                      \
  __unibuf_inline void* operator new(size_t size, std::align_val_t boundary) {                 \
    size_t block = (size_t)malloc(size + (size_t)boundary);                                    \
    void** at = (void**)((block + (size_t)boundary) & -(size_t)boundary);                      \
    return block ? at[-1] = (void*)block, at : nullptr;                                        \
  }                                                                                            \
  __unibuf_inline void operator delete(void* at, std::align_val_t) noexcept {                  \
    if (at) free(((void**)at)[-1]);                                                            \
  }                                                                                            \
  __unibuf_inline void operator delete(void* at, size_t, std::align_val_t boundary) noexcept { \
    operator delete(at, boundary);                                                             \
  }
__UNIBUF_ALIGNED_NEW(new, delete)
__UNIBUF_ALIGNED_NEW(new[], delete[])
