package dev.unibuf.internal.platform;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A buffer over native memory, and the JDK scope that revokes it with all that is derived from it.
 *
 * <p>A buffer holds its JDK scope, and that holds its cleanup action. This object is the action, so
 * it and its {@link #owner} stay reachable for as long as any of those buffers does.
 */
public final class Scope implements Runnable, Consumer<Object> {
  /** The JDK's limit for a buffer over a segment. */
  public static final int LARGEST_BUFFER = Integer.MAX_VALUE - 8;

  /** Never handed out itself, so that its position stays put. It stops at the JDK's limit. */
  public final ByteBuffer buffer;

  private final Object owner;
  private final AutoCloseable scope;
  private final boolean shared;

  /** Only a shared scope's closing races, and that takes the lock. */
  private boolean closed;

  /** The caller makes sure that the memory stays allocated until this is closed. */
  public Scope(Object owner, long address, long size, boolean shared, boolean writable) {
    this.owner = owner;
    this.shared = shared;
    this.scope = ForeignApi.newScope(shared);
    // JDK 17 has no empty segment.
    ByteBuffer whole =
        size == 0
            ? ForeignApi.newBuffer(scope, address, 1, this).slice(0, 0)
            : ForeignApi.newBuffer(scope, address, Math.min(size, LARGEST_BUFFER), this);
    this.buffer = (writable ? whole : whole.asReadOnlyBuffer()).order(ByteOrder.nativeOrder());
  }

  public Object segment(long address, long size) {
    return ForeignApi.newSegment(scope, address, size, this);
  }

  public boolean isClosed() {
    return closed;
  }

  /** Revokes the buffer for {@code cause}, or throws if a channel does not let go of it in time. */
  public void close(String cause) {
    if (!(shared ? tryCloseShared() : tryClose())) {
      Retries retries = new Retries(Long.MAX_VALUE);
      while (!tryCloseShared()) {
        if (!retries.pause()) {
          throw refusal(cause);
        }
      }
    }
  }

  public RuntimeException refusal(String cause) {
    return FlightEvents.refused(
        Failure.CONFLICT.exception(
            ("%s cannot revoke a buffer over %s: a channel is in the middle of I/O on it. Let that"
                    + " read or write finish, and call again.")
                .formatted(cause, owner)));
  }

  /**
   * Revokes a shared buffer if the JDK allows that just now. JDK 17 and 21 now and then refuse
   * while another thread is in the middle of an access, and every JDK refuses during a channel's
   * I/O.
   */
  public synchronized boolean tryCloseShared() {
    // The JDK marks the scope closed, and only then stops the threads that are using it.
    Headroom.require();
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

  /** Paces one call's tries at closing scopes, however many they are. */
  public static final class Retries {
    private static final long LONGEST_NANOS = Duration.ofMillis(200).toNanos();
    private static final long PAUSE_NANOS = 100_000;

    /** These get past a thread in the middle of an access, and so heed no timeout. */
    private static final int EAGER_TRIES = 64;

    private final long start = System.nanoTime();
    private final long limitNanos;
    private int tries;

    public Retries(long timeoutNanos) {
      limitNanos = Math.min(timeoutNanos, LONGEST_NANOS);
    }

    /** Returns false if there is to be no other try. */
    public boolean pause() {
      long elapsed = System.nanoTime() - start;
      if (++tries <= EAGER_TRIES && elapsed < LONGEST_NANOS) {
        Threads.offerCore();
      } else if (elapsed < limitNanos) {
        Threads.sleep(PAUSE_NANOS);
      } else {
        return false;
      }
      return true;
    }
  }
}
