// A kernel has only memcpy and memset, which are built in.
#ifndef __UNIBUF_STRING_H
#define __UNIBUF_STRING_H

namespace std {
using ::memcpy;
using ::memset;
using ::size_t;
}  // namespace std

#endif
