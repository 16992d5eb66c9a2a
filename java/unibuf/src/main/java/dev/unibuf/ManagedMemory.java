package dev.unibuf;

import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.bridge.SameName;
import dev.unibuf.internal.ledger.Entry;
import java.lang.ref.Reference;
import java.util.Optional;

/**
 * Memory whose pages the driver moves to whoever uses them ("unified"). It is always attached to
 * the host, to every stream or to one: see {@link Attach} and {@link GpuStream#attach}.
 *
 * <p>A range of 64 KiB or more that the host has opened for writing is prefetched before the GPU
 * next uses it, until the allocation is given a prefetch or advice of your own.
 */
public final class ManagedMemory extends HostAllocationSpan implements HostMemory {
  private final StreamIndex streams;

  ManagedMemory(Entry entry, StreamIndex streams) {
    super(entry);
    this.streams = streams;
  }

  /** Returns the last attach that was accepted, whether or not its stream has reached it. */
  public Attach attachState() {
    return SameName.in(Attach.class, status("attachState()").visibility(), "visibility");
  }

  /** Returns the stream that the memory is attached to, if its state is {@link Attach#STREAM}. */
  public Optional<GpuStream> attachedStream() {
    return streams.find(status("attachedStream()").stream());
  }

  /** Returns whether the last attach still waits for its stream to reach it. */
  public boolean isAttachPending() {
    return status("isAttachPending()").pending();
  }

  private Layouts.AttachStatus status(String call) {
    try {
      return Native.attachStatus(entry.handleFor(call));
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
