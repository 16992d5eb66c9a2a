// Follows the user's source. The runner then adds, for each kernel, a function that calls it.

template <unsigned... __unibuf_each> struct __unibuf_indices {};

template <unsigned __unibuf_count, unsigned... __unibuf_each>
struct __unibuf_count_to
    : __unibuf_count_to<__unibuf_count - 1, __unibuf_count - 1, __unibuf_each...> {};

template <unsigned... __unibuf_each>
struct __unibuf_count_to<0, __unibuf_each...> : __unibuf_indices<__unibuf_each...> {};

template <class... __unibuf_types, unsigned... __unibuf_each>
__attribute__((no_sanitize("thread", "alignment"))) void __unibuf_spread(
    void (*__unibuf_kernel)(__unibuf_types...), void** __unibuf_values,
    __unibuf_indices<__unibuf_each...>) {
  __unibuf_kernel(*static_cast<__unibuf_types*>(__unibuf_values[__unibuf_each])...);
}

template <class... __unibuf_types>
__unibuf_inline void __unibuf_call(void (*__unibuf_kernel)(__unibuf_types...),
                                   void** __unibuf_values) {
  __unibuf_spread(__unibuf_kernel, __unibuf_values, __unibuf_count_to<sizeof...(__unibuf_types)>());
}

// The hooks are no stable interface, so each build proves that it has them. Given a misaligned
// pointer and 1, this has one of each bug that the compiler must show to the runner.
extern "C" void __unibuf_planted_bugs(int* __unibuf_misaligned, int __unibuf_one) {
  int __unibuf_rows[2][1] = {};
  __unibuf_misaligned[0] = __unibuf_misaligned[1] + __unibuf_rows[0][__unibuf_one];
}

#ifdef UNIBUF_ALLOW_RACES
extern "C" void __unibuf_allows_races() {}
#endif
