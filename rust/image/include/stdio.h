// A kernel has only printf, which is built in.
#ifndef __UNIBUF_STDIO_H
#define __UNIBUF_STDIO_H

namespace std {
using ::printf;
using ::size_t;
}  // namespace std

#endif
