// Loads and stores with a hint for the card's caches, and the questions about address spaces.
#pragma once

#define __UNIBUF_LOAD(name) \
  template <class T> __unibuf_inline T name(const T* at) { return *at; }
__UNIBUF_LOAD(__ldg)
__UNIBUF_LOAD(__ldca)
__UNIBUF_LOAD(__ldcg)
__UNIBUF_LOAD(__ldcs)
__UNIBUF_LOAD(__ldcv)
__UNIBUF_LOAD(__ldlu)

#define __UNIBUF_STORE(name)                                                                    \
  template <class T> __unibuf_inline void name(T* at, typename __unibuf_plain<T>::type value) { \
    *at = value;                                                                                \
  }
__UNIBUF_STORE(__stwb)
__UNIBUF_STORE(__stwt)
__UNIBUF_STORE(__stcg)
__UNIBUF_STORE(__stcs)

__UNIBUF_DECLARE_UNCOVERED(address_space_functions);

#define __UNIBUF_ADDRESS_SPACE(Space, space)                       \
  __unibuf_builtin unsigned __is##Space(const void*) {             \
    return __UNIBUF_UNCOVERED(address_space_functions), 0;         \
  }                                                                \
  __unibuf_builtin size_t __cvta_generic_to_##space(const void*) { \
    return __UNIBUF_UNCOVERED(address_space_functions), 0;         \
  }                                                                \
  __unibuf_builtin void* __cvta_##space##_to_generic(size_t) {     \
    return __UNIBUF_UNCOVERED(address_space_functions), nullptr;   \
  }
__UNIBUF_ADDRESS_SPACE(Global, global)
__UNIBUF_ADDRESS_SPACE(Shared, shared)
__UNIBUF_ADDRESS_SPACE(Constant, constant)
__UNIBUF_ADDRESS_SPACE(Local, local)
