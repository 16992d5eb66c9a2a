package dev.unibuf;

import dev.unibuf.internal.ledger.Calls;
import dev.unibuf.internal.ledger.Claims;
import dev.unibuf.internal.ledger.HostAccess;
import dev.unibuf.internal.ledger.OpenGpu;
import dev.unibuf.internal.ledger.Range;
import dev.unibuf.internal.ledger.StandInThreads;
import dev.unibuf.internal.ledger.ViewLeakWatch;
import dev.unibuf.internal.platform.FlightEvents;
import dev.unibuf.internal.platform.Scope;
import dev.unibuf.internal.waiting.Waiter;
import java.lang.ref.Reference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The host's turn on a region. While it is open, conflicting GPU work and conflicting views get
 * {@link AccessConflictException}. Once it is closed, its buffers and all that was derived from
 * them throw {@link IllegalStateException}.
 *
 * <p>Each accessor returns the same buffer every time: direct, in native byte order, over the whole
 * view, and read-only for a read view. Unless the view is shared, only the thread that opened it
 * may use or close it.
 */
public final class HostView implements AutoCloseable {
  private static final int TYPES = 7;

  private final Range range;
  private final HostAccess access;
  private final Scope scope;
  private final ViewLeakWatch watch;

  /** Most views are used as one type, and so need no array. */
  private @Nullable Buffer first;

  private int typeOfFirst;
  private @Nullable Buffer @Nullable [] others;

  private HostView(Range range, HostAccess access, long claim) {
    this.range = range;
    this.access = access;
    this.scope = range.newScope(access.shared, access.writes);
    this.watch =
        new ViewLeakWatch(scope, range, claim, access.shared ? null : Thread.currentThread());
    watch.start(scope);
  }

  static HostView open(Range range, HostAccess access, long timeoutNanos) {
    HostView view = openInTime(range, access, timeoutNanos);
    if (view == null) {
      throw FlightEvents.refused(
          new AccessConflictException(
              ("%s timed out after %s: GPU work that conflicts with %s is still in flight. Wait longer,"
                      + " or see gpu.describe() for that work.")
                  .formatted(access.call, Duration.ofNanos(timeoutNanos), range)));
    }
    return view;
  }

  static Optional<HostView> tryOpen(Range range, HostAccess access) {
    return Optional.ofNullable(openInTime(range, access, 0));
  }

  private static @Nullable HostView openInTime(Range range, HostAccess access, long timeoutNanos) {
    boolean timed = timeoutNanos != 0 && timeoutNanos != Waiter.FOREVER;
    long start = timed ? System.nanoTime() : 0;
    OpenGpu gpu = range.entry().gpu;
    long opened = Calls.make(gpu, timeoutNanos, true, ticket -> Claims.open(range, access));
    if (opened <= 0) {
      return null;
    }
    HostView view = null;
    boolean settled = false;
    try {
      // Made first, while the GPU is still at work.
      view = new HostView(range, access, Claims.id(opened));
      long left = timed ? Math.max(0, timeoutNanos - (System.nanoTime() - start)) : timeoutNanos;
      settled = Claims.settle(range, access, opened, left);
      return settled ? view : null;
    } finally {
      if (view == null) {
        Claims.end(range.entry().handle, range.offset(), range.size(), Claims.id(opened));
      } else if (!settled) {
        // Nobody has had its buffer, so there is nothing to revoke.
        view.watch.end();
      }
      Reference.reachabilityFence(view);
      Reference.reachabilityFence(range);
    }
  }

  /** Returns the view as bytes. */
  public ByteBuffer bytes() {
    return (ByteBuffer) buffer(0, whole -> whole.duplicate().order(ByteOrder.nativeOrder()));
  }

  /** Returns the view as {@code short} values, less any bytes left over at its end. */
  public ShortBuffer shorts() {
    return (ShortBuffer) buffer(1, ByteBuffer::asShortBuffer);
  }

  /** Returns the view as {@code char} values, less any bytes left over at its end. */
  public CharBuffer chars() {
    return (CharBuffer) buffer(2, ByteBuffer::asCharBuffer);
  }

  /** Returns the view as {@code int} values, less any bytes left over at its end. */
  public IntBuffer ints() {
    return (IntBuffer) buffer(3, ByteBuffer::asIntBuffer);
  }

  /** Returns the view as {@code long} values, less any bytes left over at its end. */
  public LongBuffer longs() {
    return (LongBuffer) buffer(4, ByteBuffer::asLongBuffer);
  }

  /** Returns the view as {@code float} values, less any bytes left over at its end. */
  public FloatBuffer floats() {
    return (FloatBuffer) buffer(5, ByteBuffer::asFloatBuffer);
  }

  /** Returns the view as {@code double} values, less any bytes left over at its end. */
  public DoubleBuffer doubles() {
    return (DoubleBuffer) buffer(6, ByteBuffer::asDoubleBuffer);
  }

  /** Returns a {@code MemorySegment} over the whole view, whatever its size. */
  Object segment() {
    return scope.segment(range.entry().hostAddress() + range.offset(), range.size());
  }

  private Buffer buffer(int type, Function<ByteBuffer, Buffer> derive) {
    if (!access.shared) {
      return cached(type, derive);
    }
    synchronized (watch) {
      return cached(type, derive);
    }
  }

  private Buffer cached(int type, Function<ByteBuffer, Buffer> derive) {
    checkThread("used");
    if (scope.isClosed()) {
      throw new IllegalStateException(this + " is closed: open another view.");
    }
    if (first == null) {
      first = derive.apply(scope.buffer);
      typeOfFirst = type;
    }
    if (type == typeOfFirst) {
      return first;
    }
    if (others == null) {
      others = new Buffer[TYPES];
    }
    Buffer buffer = others[type];
    if (buffer == null) {
      buffer = derive.apply(scope.buffer);
      others[type] = buffer;
    }
    return buffer;
  }

  private void checkThread(String action) {
    Thread owner = watch.thread;
    if (owner != null && !owner.equals(Thread.currentThread())) {
      throw new IllegalStateException(
          ("%s belongs to thread \"%s\", and cannot be %s by thread \"%s\". Open it with"
                  + " readShared() or writeShared() to hand it to other threads.")
              .formatted(this, owner.getName(), action, Thread.currentThread().getName()));
    }
  }

  /**
   * Ends the host's turn, and revokes the view's buffers. It does nothing the second time.
   *
   * @throws IllegalStateException if the view belongs to another thread
   * @throws AccessConflictException if a channel is in the middle of I/O on a shared view's buffer;
   *     the view then stays open
   */
  @Override
  public void close() {
    StandInThreads.checkNotInside();
    try {
      if (!scope.isClosed()) {
        checkThread("closed");
        scope.close("HostView.close()");
      }
      watch.end();
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public String toString() {
    return "the " + access.call + " view of " + range;
  }
}
