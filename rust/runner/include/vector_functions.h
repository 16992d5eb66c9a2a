// What a kernel uses of this header is in the prelude.
