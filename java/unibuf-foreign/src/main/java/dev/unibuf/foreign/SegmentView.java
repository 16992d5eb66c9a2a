package dev.unibuf.foreign;

import dev.unibuf.HostView;
import dev.unibuf.internal.SegmentBridge;
import java.lang.foreign.MemorySegment;

/** A {@link HostView} whose bytes are one {@link MemorySegment}, with the same rules. */
public final class SegmentView implements AutoCloseable {
  private final HostView view;
  private final MemorySegment segment;

  SegmentView(HostView view, boolean writes) {
    this.view = view;
    MemorySegment whole = (MemorySegment) SegmentBridge.get().segmentOf(view);
    this.segment = writes ? whole : whole.asReadOnly();
  }

  /**
   * Returns the whole region, read-only for a read view. Once the view is closed, the segment and
   * all that was derived from it throw {@link IllegalStateException}.
   */
  public MemorySegment segment() {
    return segment;
  }

  /** Ends the host's turn, as {@link HostView#close()} does. */
  @Override
  public void close() {
    view.close();
  }

  @Override
  public String toString() {
    return view.toString();
  }
}
