package dev.unibuf.internal;

import dev.unibuf.Gpu;
import dev.unibuf.HostRegion;
import dev.unibuf.HostView;
import dev.unibuf.RegisteredMemory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * What {@code unibuf-foreign} needs from the library, whose Java 17 bytecode cannot name a {@code
 * MemorySegment}. The views given here can be larger than their buffers.
 */
@SuppressWarnings("exports")
public abstract class SegmentBridge {
  private static final AtomicReference<@Nullable SegmentBridge> INSTANCE = new AtomicReference<>();

  /** The first one made, which is the library's own, is the one that {@link #get()} returns. */
  protected SegmentBridge() {}

  /** Called as {@link Gpu} is initialised, and so before any region exists. */
  public static void install(SegmentBridge bridge) {
    INSTANCE.compareAndSet(null, bridge);
  }

  /** Returns the library's bridge. */
  public static SegmentBridge get() {
    return Objects.requireNonNull(INSTANCE.get(), "no Gpu has been opened");
  }

  /** Opens a view as {@link HostRegion#read(Duration)} and its siblings do. */
  public abstract HostView open(
      HostRegion region, boolean writes, boolean shared, Duration timeout);

  /** Opens a view as {@link HostRegion#overwrite()} does. */
  public abstract HostView overwrite(HostRegion region);

  /** Opens a view as {@link HostRegion#tryRead()} and its sibling do. */
  public abstract Optional<HostView> tryOpen(HostRegion region, boolean writes);

  /** Returns a writable {@code MemorySegment} over all of a view, in the view's scope. */
  public abstract Object segmentOf(HostView view);

  /** Registers {@code bytes} from the start of {@code first}, which keeps all of them alive. */
  public abstract RegisteredMemory register(
      Gpu gpu, ByteBuffer first, long bytes, @Nullable String label);
}
