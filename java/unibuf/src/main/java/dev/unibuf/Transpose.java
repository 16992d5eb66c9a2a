package dev.unibuf;

/** Whether a {@link Blas} call uses a matrix as it is stored, or its transpose. */
public enum Transpose {
  /** As it is stored. */
  NO,
  /** Its transpose. */
  YES
}
