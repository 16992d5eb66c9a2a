// The limits of the integer types. libcu++ may have defined them already.
#ifndef __UNIBUF_LIMITS_H
#define __UNIBUF_LIMITS_H

#ifndef SCHAR_MAX
#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define CHAR_MAX ('\377' < 0 ? 127 : 255)
#define CHAR_MIN ('\377' < 0 ? -128 : 0)
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 4294967295u
#ifdef __LP64__
#define LONG_MAX 9223372036854775807l
#else
#define LONG_MAX 2147483647l
#endif
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX (2ul * LONG_MAX + 1)
#define LLONG_MAX 9223372036854775807ll
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ull
#endif

#endif
