package dev.unibuf;

/**
 * Bytes that the GPU can use: an allocation, or a slice of one. Only unibuf implements this, and
 * later versions may add kinds of memory and methods.
 */
public interface Region {
  /** Returns the region's size. It answers after the memory is closed too. */
  long byteSize();

  /**
   * Returns a part of this region, over the same memory. A slice needs no closing, and keeps its
   * memory reachable. Uses of slices that do not overlap never conflict, except for managed memory
   * on a limited card: see {@link Attach}.
   *
   * <p>A slice may have 0 bytes. It then conflicts with nothing, and to copy, fill or view it does
   * nothing.
   *
   * @throws IndexOutOfBoundsException if the part does not lie within this region
   */
  Region slice(long offset, long bytes);
}
