// size_t, ptrdiff_t and NULL are built in.
#ifndef __UNIBUF_STDDEF_H
#define __UNIBUF_STDDEF_H

// libcu++'s is no constant expression.
#undef offsetof
#ifdef __UNIBUF_SIMULATOR__
#define offsetof(type, member) __builtin_offsetof(type, member)
#else
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#endif

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
}  // namespace std

#endif
