package dev.unibuf;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A buffer over native memory, and the JDK scope that revokes it with all that is derived from it.
 *
 * <p>A buffer holds its JDK scope, and that holds its cleanup action. This object is the action, so
 * it and its {@link #owner} stay reachable for as long as any of those buffers does.
 */
final class Scope implements Runnable, Consumer<Object> {
  /** The JDK's limit for a buffer over a segment. */
  static final int LARGEST_BUFFER = Integer.MAX_VALUE - 8;

  private static final long RETRY_NANOS = Duration.ofMillis(200).toNanos();
  private static final long PAUSE_NANOS = 100_000;
  private static final int EAGER_TRIES = 64;

  /** Never handed out itself, so that its position stays put. It stops at the JDK's limit. */
  final ByteBuffer buffer;

  private final Object owner;
  private final AutoCloseable scope;
  private final boolean shared;

  /** Only a shared scope's closing races, and that takes the lock. */
  private boolean closed;

  /** Covers a span on which the caller holds a claim. */
  Scope(HostSpan span, boolean shared, boolean writable) {
    this(span, span.allocation.hostAddress() + span.offset, span.size, shared, writable);
  }

  Scope(Object owner, long address, long size, boolean shared, boolean writable) {
    this.owner = owner;
    this.shared = shared;
    this.scope = ForeignApi.newScope(shared);
    ByteBuffer whole = ForeignApi.newBuffer(scope, address, Math.min(size, LARGEST_BUFFER), this);
    this.buffer = (writable ? whole : whole.asReadOnlyBuffer()).order(ByteOrder.nativeOrder());
  }

  Object segment(long address, long size) {
    return ForeignApi.newSegment(scope, address, size, this);
  }

  boolean isClosed() {
    return closed;
  }

  /**
   * Revokes the buffer for {@code cause}. JDK 17 and 21 now and then refuse while another thread is
   * in the middle of an access, and every JDK refuses during a channel's I/O.
   */
  void close(String cause) {
    if (!(shared ? tryCloseShared() : tryClose())) {
      retry(cause);
    }
  }

  private void retry(String cause) {
    long start = System.nanoTime();
    for (int tries = 0; !tryCloseShared(); tries++) {
      if (tries < EAGER_TRIES) {
        Waiter.offerCore();
      } else if (System.nanoTime() - start < RETRY_NANOS) {
        LockSupport.parkNanos(PAUSE_NANOS);
      } else {
        throw Events.refused(
            new AccessConflictException(
                ("%s cannot revoke a buffer over %s: a channel is in the middle of I/O on it. Let that"
                        + " read or write finish, and call again.")
                    .formatted(cause, owner)));
      }
    }
  }

  private synchronized boolean tryCloseShared() {
    return tryClose();
  }

  private boolean tryClose() {
    if (!closed) {
      closed = ForeignApi.tryClose(scope);
    }
    return closed;
  }

  @Override
  public void run() {}

  @Override
  public void accept(@Nullable Object segment) {}
}
