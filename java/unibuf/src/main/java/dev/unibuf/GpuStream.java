package dev.unibuf;

import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Objects;

/**
 * A queue of GPU work that runs in order, beside the host and other streams. Threads may share one.
 *
 * <p>Streams order themselves: work that conflicts with another stream's waits for it on the GPU.
 * Queueing work revokes the buffers from {@link HostRegion#asByteBuffer()} that it conflicts with.
 * It throws {@link AccessConflictException} if it conflicts with an open view, and {@link
 * AttachException} if it names managed memory that this stream cannot see. Then nothing is queued.
 * It waits only when the stream is thousands of operations behind.
 */
public final class GpuStream implements AutoCloseable {
  final Gpu gpu;
  private final long handle;
  private final String label;
  private final boolean closeable;
  private final Leak leak;
  private volatile boolean closed;

  GpuStream(Gpu gpu, long handle, boolean closeable) {
    this.gpu = gpu;
    this.handle = handle;
    this.closeable = closeable;
    this.label = Native.streamLabel(handle);
    this.leak = new Leak(this, handle, toString());
    if (closeable) {
      leak.start(this);
    }
  }

  /** Returns the name that messages use. */
  public String label() {
    return label;
  }

  /** Returns false once this stream or its {@link Gpu} is closed. */
  public boolean isOpen() {
    return !closed && gpu.isOpen();
  }

  /**
   * Attaches the whole of {@code memory} to the host, to every stream or to this one, once this
   * stream gets there. It counts as writing all of it. Any stream may attach from any state.
   */
  public void attach(ManagedMemory memory, Attach to) {
    new Operation(this, "attach")
        .object(Objects.requireNonNull(memory, "memory").allocation)
        .word(Native.code(to, "to"))
        .run(Native::attach);
    memory.keep(to == Attach.STREAM ? this : null);
  }

  /**
   * Copies between any two kinds of memory.
   *
   * @throws IllegalArgumentException if the regions differ in size, or overlap
   */
  public void copy(Region source, Region target) {
    new Operation(this, "copy").region(source, "source").region(target, "target").run(Native::copy);
  }

  /** Returns BLAS on this stream, for column-major matrices. */
  public Blas blas() {
    return new Blas(this, false);
  }

  /** Waits for all work queued so far. */
  public void synchronize() {
    awaitWork(Waiter.FOREVER);
  }

  /** Waits for all work queued so far, and returns false if it outlasts {@code timeout}. */
  public boolean synchronize(Duration timeout) {
    return awaitWork(Waiter.nanos(timeout));
  }

  private boolean awaitWork(long timeoutNanos) {
    try {
      return new Waiter(gpu, timeoutNanos).await(Native.workSoFar(handleFor("synchronize")));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Closes the stream without waiting: its work goes on. It does nothing the second time, or for
   * {@link Gpu#stream()}.
   *
   * <p>This is an attach too. Memory attached to this stream returns to the visibility that it was
   * allocated with, and buffers over it are revoked. Where a view is open, that happens when the
   * view closes.
   */
  @Override
  public void close() {
    try {
      if (closeable && !closed) {
        Calls.insist(gpu, ticket -> Native.closeStream(handle, ticket));
        closed = true;
        leak.cancel();
      }
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  long handleFor(String call) {
    if (!isOpen()) {
      throw new IllegalStateException(
          "%s cannot use %s: %s closed. Close it only after its last use."
              .formatted(call, this, closed ? "it is" : "its Gpu is"));
    }
    return handle;
  }

  @SuppressWarnings("ReferenceEquality")
  long handleFor(Gpu user, String call) {
    if (user != gpu) {
      throw new IllegalArgumentException(
          call + " cannot use " + this + ": it belongs to another Gpu.");
    }
    return handleFor(call);
  }

  @Override
  public String toString() {
    return "stream \"" + label + "\"";
  }

  private static final class Leak extends Watch {
    private final long handle;
    private final String subject;

    Leak(GpuStream stream, long handle, String subject) {
      super(stream, Reclaimer.OWNERS);
      this.handle = handle;
      this.subject = subject;
    }

    @Override
    void reclaim() {
      if (Calls.insist(null, ticket -> Native.closeStream(handle, ticket)) != 0) {
        Reclaimer.report(subject, null);
      }
    }
  }
}
