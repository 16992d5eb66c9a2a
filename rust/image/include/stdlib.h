// What a kernel has of this header is built in.
#ifndef __UNIBUF_STDLIB_H
#define __UNIBUF_STDLIB_H

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

namespace std {
using ::abs;
using ::free;
using ::labs;
using ::llabs;
using ::malloc;
using ::size_t;
}  // namespace std

#endif
