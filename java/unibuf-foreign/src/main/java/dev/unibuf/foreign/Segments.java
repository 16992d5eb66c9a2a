package dev.unibuf.foreign;

import dev.unibuf.Gpu;
import dev.unibuf.HostRegion;
import dev.unibuf.RegisteredMemory;
import dev.unibuf.internal.SegmentBridge;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The views of a {@link HostRegion} as segments, whole at any size. Each waits and throws as its
 * namesake there does.
 *
 * <pre>{@code
 * try (SegmentView view = Segments.write(memory)) {
 *   view.segment().set(ValueLayout.JAVA_LONG, 3_000_000_000L, 7);
 * }
 * }</pre>
 */
public final class Segments {
  private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

  private Segments() {}

  /** Like {@link HostRegion#read()}. */
  public static SegmentView read(HostRegion region) {
    return read(region, FOREVER);
  }

  /** Like {@link HostRegion#read(Duration)}. */
  public static SegmentView read(HostRegion region, Duration timeout) {
    return open(region, false, false, timeout);
  }

  /** Like {@link HostRegion#write()}. */
  public static SegmentView write(HostRegion region) {
    return write(region, FOREVER);
  }

  /** Like {@link HostRegion#write(Duration)}. */
  public static SegmentView write(HostRegion region, Duration timeout) {
    return open(region, true, false, timeout);
  }

  /** Like {@link HostRegion#overwrite()}. */
  public static SegmentView overwrite(HostRegion region) {
    return new SegmentView(SegmentBridge.get().overwrite(region), true);
  }

  /** Like {@link HostRegion#readShared()}. */
  public static SegmentView readShared(HostRegion region) {
    return readShared(region, FOREVER);
  }

  /** Like {@link HostRegion#readShared(Duration)}. */
  public static SegmentView readShared(HostRegion region, Duration timeout) {
    return open(region, false, true, timeout);
  }

  /** Like {@link HostRegion#writeShared()}. */
  public static SegmentView writeShared(HostRegion region) {
    return writeShared(region, FOREVER);
  }

  /** Like {@link HostRegion#writeShared(Duration)}. */
  public static SegmentView writeShared(HostRegion region, Duration timeout) {
    return open(region, true, true, timeout);
  }

  /** Like {@link HostRegion#tryRead()}. */
  public static Optional<SegmentView> tryRead(HostRegion region) {
    return tryOpen(region, false);
  }

  /** Like {@link HostRegion#tryWrite()}. */
  public static Optional<SegmentView> tryWrite(HostRegion region) {
    return tryOpen(region, true);
  }

  /**
   * Like {@link Gpu#register(java.nio.ByteBuffer)}, for a native or mapped segment. Its arena must
   * stay open until the registration is closed: see {@link RegisteredMemory#close()}.
   */
  public static RegisteredMemory register(Gpu gpu, MemorySegment segment) {
    return pin(gpu, segment, null);
  }

  /** Like {@link #register(Gpu, MemorySegment)}, with a name for messages. */
  public static RegisteredMemory register(Gpu gpu, MemorySegment segment, String label) {
    return pin(gpu, segment, Objects.requireNonNull(label, "label"));
  }

  private static SegmentView open(
      HostRegion region, boolean writes, boolean shared, Duration timeout) {
    return new SegmentView(SegmentBridge.get().open(region, writes, shared, timeout), writes);
  }

  private static Optional<SegmentView> tryOpen(HostRegion region, boolean writes) {
    return SegmentBridge.get().tryOpen(region, writes).map(view -> new SegmentView(view, writes));
  }

  private static RegisteredMemory pin(Gpu gpu, MemorySegment segment, @Nullable String label) {
    Objects.requireNonNull(gpu, "gpu");
    if (!Objects.requireNonNull(segment, "segment").isNative() || segment.byteSize() == 0) {
      throw new IllegalArgumentException(
          "cannot register "
              + segment
              + ": pass a native segment of at least 1 byte, such as an Arena allocates.");
    }
    return SegmentBridge.get()
        .register(gpu, segment.asSlice(0, 1).asByteBuffer(), segment.byteSize(), label);
  }
}
