package dev.unibuf;

import java.lang.ref.Reference;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A CUDA array of one level, or a mipmapped array of several, from {@link Gpu#allocateArray} or
 * {@link ExternalMemory#mapArray}.
 *
 * <p>It is not a {@link Region}: it has no address, and only the card knows its layout. Data goes
 * in and out through {@link GpuStream#copyBox(Box, Box)}, and kernels reach it through a {@link
 * Texture} or a {@link Surface}. Two uses conflict when they share a level and one writes, and
 * streams order themselves accordingly.
 */
public final class GpuArray implements AutoCloseable {
  private final Allocation entry;
  private final ArrayShape shape;
  private final long size;

  GpuArray(Gpu gpu, long handle, ArrayShape shape, long size, @Nullable String label) {
    this.entry = Allocation.own(gpu, handle, 0, Kind.ARRAY, label);
    this.shape = shape;
    this.size = size;
  }

  static GpuArray allocate(Gpu gpu, ArrayShape shape, AllocationOptions options) {
    long size = gpu.byteSizeOf(shape);
    long[] words = shape.words();
    long handle =
        gpu.deviceBudget.take(
            options.waitNanos,
            patient ->
                Native.allocateArray(gpu.handle(), words, options.label, options.zeroed, patient));
    return new GpuArray(gpu, handle, shape, size, options.label);
  }

  /** Returns its elements, its levels and the extent of each. */
  public ArrayShape shape() {
    return shape;
  }

  /** Returns what it takes on the card, padding included, as {@link Gpu#byteSizeOf} does. */
  public long byteSize() {
    return size;
  }

  /** Returns where it lives, which is always {@link AddressKind#DEVICE}. */
  public AddressKind kind() {
    return AddressKind.DEVICE;
  }

  /**
   * Returns the whole of a level, with all of its layers, for a copy.
   *
   * @throws IndexOutOfBoundsException if there is no such level
   */
  public Box level(int level) {
    entry.handleFor("level()");
    return Box.ofLevel(entry, level, shape.extent(level), shape.elementSize());
  }

  /**
   * Makes a texture, through which kernels read. It calls the driver, but does not wait for work.
   *
   * @throws IllegalArgumentException if the sampling does not suit the elements or the levels
   * @throws IndexOutOfBoundsException if it names a level that the array lacks
   */
  public Texture newTexture(Sampling sampling) {
    long[] words = Objects.requireNonNull(sampling, "sampling").words();
    try {
      return new Texture(
          own(Native.newTexture(entry.handleFor("newTexture"), words), Kind.TEXTURE));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Makes a surface, through which kernels read and write one level. It calls the driver, but does
   * not wait for work.
   *
   * @throws IllegalArgumentException unless the shape is {@link ArrayShape#withSurfaces()}
   * @throws IndexOutOfBoundsException if there is no such level
   */
  public Surface newSurface(int level) {
    try {
      return new Surface(
          own(Native.newSurface(entry.handleFor("newSurface"), level), Kind.SURFACE));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private Allocation own(long handle, Kind kind) {
    return Allocation.own(entry.gpu, handle, 0, kind, label());
  }

  /** Returns the name that messages use, for its textures and surfaces too. */
  public String label() {
    return entry.label();
  }

  /** Returns false once this array or its {@link Gpu} is closed. */
  public boolean isOpen() {
    return entry.isOpen();
  }

  /**
   * Ends the array without waiting, and does nothing the second time. Its textures and surfaces go
   * on working, and its memory is freed once they are closed and all work on it is done.
   */
  @Override
  public void close() {
    entry.close();
  }

  @Override
  public String toString() {
    return entry + " (" + shape + ")";
  }
}
