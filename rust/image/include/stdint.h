// Integers of exact widths. libcu++ declares them too, so each must be the type that it has there.
#ifndef __UNIBUF_STDINT_H
#define __UNIBUF_STDINT_H

#define __UNIBUF_WIDTH(bits, type)                                                 \
  typedef signed type int##bits##_t, int_least##bits##_t, int_fast##bits##_t;      \
  typedef unsigned type uint##bits##_t, uint_least##bits##_t, uint_fast##bits##_t; \
  namespace std {                                                                  \
  using ::int##bits##_t;                                                           \
  using ::int_least##bits##_t;                                                     \
  using ::int_fast##bits##_t;                                                      \
  using ::uint##bits##_t;                                                          \
  using ::uint_least##bits##_t;                                                    \
  using ::uint_fast##bits##_t;                                                     \
  }
__UNIBUF_WIDTH(8, char)
__UNIBUF_WIDTH(16, short)
__UNIBUF_WIDTH(32, int)
__UNIBUF_WIDTH(64, long long)
#undef __UNIBUF_WIDTH

typedef int64_t intptr_t, intmax_t;
typedef uint64_t uintptr_t, uintmax_t;
namespace std {
using ::intmax_t;
using ::intptr_t;
using ::size_t;
using ::uintmax_t;
using ::uintptr_t;
}  // namespace std

#ifndef INT8_MAX
#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX 32767
#define INT16_MIN (-32768)
#define UINT16_MAX 65535
#define INT32_MAX 2147483647
#define INT32_MIN (-2147483647 - 1)
#define UINT32_MAX 4294967295u
#define INT64_MAX 9223372036854775807ll
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ull
#define INTPTR_MAX INT64_MAX
#define INTPTR_MIN INT64_MIN
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MAX INT64_MAX
#define INTMAX_MIN INT64_MIN
#define UINTMAX_MAX UINT64_MAX
#endif
#ifndef SIZE_MAX
#define SIZE_MAX UINT64_MAX
#endif
#ifndef PTRDIFF_MAX
#define PTRDIFF_MAX INT64_MAX
#define PTRDIFF_MIN INT64_MIN
#endif

#ifndef INT8_C
#define INT8_C(n) n
#define UINT8_C(n) n
#define INT16_C(n) n
#define UINT16_C(n) n
#define INT32_C(n) n
#define UINT32_C(n) n##u
#define INT64_C(n) n##ll
#define UINT64_C(n) n##ull
#define INTMAX_C(n) n##ll
#define UINTMAX_C(n) n##ull
#endif

#endif
