package dev.unibuf;

import dev.unibuf.internal.SegmentBridge;
import dev.unibuf.internal.ledger.HostAccess;
import dev.unibuf.internal.waiting.Waiter;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The library's side of {@code unibuf-foreign}. */
final class SegmentViews extends SegmentBridge {
  @Override
  public HostView open(HostRegion region, boolean writes, boolean shared, Duration timeout) {
    HostAccess confined = writes ? HostAccess.WRITE : HostAccess.READ;
    HostAccess access =
        shared ? (writes ? HostAccess.WRITE_SHARED : HostAccess.READ_SHARED) : confined;
    return HostView.open(Span.rangeOf(region, "region"), access, Waiter.nanos(timeout));
  }

  @Override
  public HostView overwrite(HostRegion region) {
    return HostView.open(Span.rangeOf(region, "region"), HostAccess.OVERWRITE, Waiter.FOREVER);
  }

  @Override
  public Optional<HostView> tryOpen(HostRegion region, boolean writes) {
    return HostView.tryOpen(
        Span.rangeOf(region, "region"), writes ? HostAccess.TRY_WRITE : HostAccess.TRY_READ);
  }

  @Override
  public Object segmentOf(HostView view) {
    return view.segment();
  }

  @Override
  public RegisteredMemory register(Gpu gpu, ByteBuffer first, long bytes, @Nullable String label) {
    return RegisteredMemory.register(gpu.state, first, first, bytes, label);
  }
}
