package dev.unibuf;

import java.lang.ref.Reference;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Memory whose pages the driver moves to whoever uses them ("unified"). It is always attached to
 * the host, to every stream or to one: see {@link Attach} and {@link GpuStream#attach}.
 */
public final class ManagedMemory extends HostAllocationSpan implements HostMemory {
  private static final int VISIBILITY = 0;
  private static final int STREAM = 1;
  private static final int PENDING = 2;

  /** Keeps the stream from being reclaimed while this memory is attached to it. */
  @SuppressWarnings("UnusedVariable")
  private volatile @Nullable GpuStream keptStream;

  ManagedMemory(Allocation allocation) {
    super(allocation);
  }

  /** Returns the last attach that was accepted, whether or not its stream has reached it. */
  public Attach attachState() {
    return List.of(Attach.values()).get((int) status("attachState()")[VISIBILITY]);
  }

  /** Returns the stream that the memory is attached to, if its state is {@link Attach#STREAM}. */
  public Optional<GpuStream> attachedStream() {
    return allocation.gpu.streams.find(status("attachedStream()")[STREAM]);
  }

  /** Returns whether the last attach still waits for its stream to reach it. */
  public boolean isAttachPending() {
    return status("isAttachPending()")[PENDING] != 0;
  }

  void keep(@Nullable GpuStream stream) {
    keptStream = stream;
  }

  private long[] status(String call) {
    try {
      return Native.attachStatus(allocation.handleFor(call));
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
