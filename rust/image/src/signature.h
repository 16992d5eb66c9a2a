
// This follows the user's source and must survive its macros, `#define float double` among them.
// So every name is a reserved one, and types are told apart by what can be done with them.
template <class> struct __unibuf_valid {
  typedef void __is;
};

template <class __T, class = void> struct __unibuf_multiplies {
  enum { __yes = 0 };
};
template <class __T>
struct __unibuf_multiplies<__T, typename __unibuf_valid<decltype(__T() * __T())>::__is> {
  enum { __yes = 1 };
};
template <class __T, class = void> struct __unibuf_has_remainder {
  enum { __yes = 0 };
};
template <class __T>
struct __unibuf_has_remainder<__T, typename __unibuf_valid<decltype(__T() % __T())>::__is> {
  enum { __yes = 1 };
};

template <class __T, class = void> struct __unibuf_alignment {
  enum { __bytes = 1 };
};
template <class __T>
struct __unibuf_alignment<__T,
                          typename __unibuf_valid<decltype(sizeof(__T[1]) + sizeof(__T))>::__is> {
  enum { __bytes = alignof(__T) };
};

template <class> struct __unibuf_is_pointer {
  enum { __yes = 0 };
};
template <class __T> struct __unibuf_is_pointer<__T* const volatile> {
  enum { __yes = 1 };
};
template <class __T> struct __unibuf_is_pointer<__T* const volatile __restrict__> {
  enum { __yes = 1 };
};

// The numbers of the kinds are those that signature.rs reads.
template <class __T, unsigned = __is_class(__T) || __is_union(__T)> struct __unibuf_value {
  enum {
    __kind = __is_enum(__T) || __unibuf_has_remainder<__T>::__yes
                 ? 1
                 : 2 * __unibuf_multiplies<__T>::__yes
  };
};
template <class __T> struct __unibuf_value<__T, 1> {
  enum { __kind = 3 };
};

template <class __T> struct __unibuf_parameter {
  enum { __kind = __unibuf_value<__T>::__kind, __size = sizeof(__T), __alignment = 1 };
};
template <class __T> struct __unibuf_parameter<__T*> {
  enum {
    __kind = 4 + __unibuf_is_pointer<const volatile __T>::__yes,
    __size = sizeof(__T*),
    __alignment = __unibuf_alignment<__T>::__bytes
  };
};
template <class __T> struct __unibuf_parameter<__T* __restrict__> : __unibuf_parameter<__T*> {};
template <class __T> struct __unibuf_parameter<__T&> : __unibuf_parameter<__T*> {};

template <unsigned...> struct __unibuf_numbers;
template <class, class> struct __unibuf_description;
template <class> struct __unibuf_signature;
template <class... __T> struct __unibuf_signature<void (*)(__T...)> {
  typedef __unibuf_description<
      __unibuf_numbers<__unibuf_parameter<__T>::__kind..., __unibuf_parameter<__T>::__size...,
                       __unibuf_parameter<__T>::__alignment...>,
      void(__T...)>
      __is;
};
#if __cplusplus >= 201703L
template <class... __T>
struct __unibuf_signature<void (*)(__T...) noexcept> : __unibuf_signature<void (*)(__T...)> {};
#endif

#if defined(__CUDACC_RTC__) && !defined(__UNIBUF_SIMULATOR__)
// NVRTC names only kernels and variables. A kernel with no body adds nothing to the CUBIN.
template <class> __global__ void __unibuf_marker();
#else
template <class> void __unibuf_marker() {}
#endif
