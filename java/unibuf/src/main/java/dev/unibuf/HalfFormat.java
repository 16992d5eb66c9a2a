package dev.unibuf;

/** The 16-bit floating-point formats that {@link Blas#sgemmEx} reads. */
public enum HalfFormat {
  /** IEEE 754 binary16, CUDA's {@code __half}. */
  FLOAT16,
  /** The upper half of a {@code float}, CUDA's {@code __nv_bfloat16}. */
  BFLOAT16
}
