// All that a kernel could use of this header is built in.
