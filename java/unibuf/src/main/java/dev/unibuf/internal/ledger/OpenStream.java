package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.leaks.Journal;
import dev.unibuf.internal.leaks.OwnerLeakWatch;
import java.lang.ref.Reference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The state behind a {@code GpuStream}. When it is no longer reachable, the stream is closed. */
public final class OpenStream {
  public final OpenGpu gpu;
  public final String label;
  final Map<Thread, GraphRecording> recordings = new ConcurrentHashMap<>();

  private final long handle;
  private final boolean closeable;
  private final OwnerLeakWatch leak;
  private volatile boolean closed;

  /** A stream that is not {@code closeable} lasts as long as its {@code Gpu}. */
  public OpenStream(OpenGpu gpu, long handle, boolean closeable) {
    this.gpu = gpu;
    this.handle = handle;
    this.closeable = closeable;
    this.label = Native.streamLabel(handle);
    this.leak = new OwnerLeakWatch(this, handle, releaseFor(toString(), gpu.journal), null);
    if (closeable) {
      leak.start(this);
    }
  }

  private static OwnerLeakWatch.Release releaseFor(String subject, Journal journal) {
    return handle -> {
      long wasOpen = Calls.uninterruptibly(null, ticket -> Native.closeStream(handle, ticket));
      return wasOpen != 0 ? journal.reclaimed(subject) : null;
    };
  }

  public boolean isOpen() {
    return !closed && gpu.isOpen();
  }

  public boolean needsClosing() {
    return closeable && !closed;
  }

  public void close() {
    try {
      Calls.uninterruptibly(gpu, ticket -> Native.closeStream(handle, ticket));
      closed = true;
      leak.cancel();
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  void checkOpen(String call) {
    StandInThreads.checkNotInside();
    if (!isOpen()) {
      throw OpenGpu.closedRefusal(call, this, closed ? "it" : "its Gpu");
    }
  }

  /** Returns the open stream's handle or, while this thread records on it, the recorder's. */
  public long handleFor(String call) {
    checkOpen(call);
    GraphRecording recording = recording();
    return recording == null ? handle : recording.recorder;
  }

  /** Returns what this thread is recording on this stream, if anything. */
  @Nullable GraphRecording recording() {
    return recordings.isEmpty() ? null : recordings.get(Thread.currentThread());
  }

  @Override
  public String toString() {
    return "stream \"" + label + "\"";
  }
}
