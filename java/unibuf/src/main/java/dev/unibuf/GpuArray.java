package dev.unibuf;

import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.ledger.Entry;
import dev.unibuf.internal.ledger.EntryKind;
import dev.unibuf.internal.ledger.OpenGpu;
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
  private final Entry entry;
  private final ArrayShape shape;
  private final long size;

  GpuArray(OpenGpu gpu, long handle, ArrayShape shape, long size, @Nullable String label) {
    this.entry = Entry.own(gpu, handle, 0, EntryKind.ARRAY, label);
    this.shape = shape;
    this.size = size;
  }

  static long byteSizeOf(OpenGpu gpu, ArrayShape shape) {
    try {
      return Native.arraySize(gpu.handle(), Objects.requireNonNull(shape, "shape").layout());
    } finally {
      Reference.reachabilityFence(gpu);
    }
  }

  static GpuArray allocate(OpenGpu gpu, ArrayShape shape, AllocationOptions options) {
    long size = byteSizeOf(gpu, shape);
    Layouts.ArrayShape layout = shape.layout();
    long handle =
        gpu.deviceBudget.take(
            options.waitNanos,
            retryWhenFull ->
                Native.allocateArray(
                    gpu.handle(), layout, options.label, options.zeroed, retryWhenFull));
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
    entry.checkOpen("level()");
    return Box.ofLevel(entry, level, shape.extent(level), shape.elementSize());
  }

  /**
   * Makes a texture, through which kernels read. It calls the driver, but does not wait for work.
   *
   * @throws IllegalArgumentException if the sampling does not suit the elements or the levels
   * @throws IndexOutOfBoundsException if it names a level that the array lacks
   */
  public Texture newTexture(Sampling sampling) {
    Layouts.Sampling layout = Objects.requireNonNull(sampling, "sampling").layout;
    try {
      return new Texture(
          own(Native.newTexture(entry.handleFor("newTexture"), layout), EntryKind.TEXTURE));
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
          own(Native.newSurface(entry.handleFor("newSurface"), level), EntryKind.SURFACE));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private Entry own(long handle, EntryKind kind) {
    return Entry.own(entry.gpu, handle, 0, kind, label());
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
