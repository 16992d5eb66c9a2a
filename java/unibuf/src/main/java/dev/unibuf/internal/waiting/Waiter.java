package dev.unibuf.internal.waiting;

import static dev.unibuf.internal.bridge.Codes.SPIN_SLICE_NANOS;

import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.platform.Failure;
import dev.unibuf.internal.platform.Threads;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One call's waiting. It never blocks in the driver, where it could not time out, be interrupted or
 * let its carrier go. It polls at first, as waking from a sleep takes some 60 µs, and then parks
 * until the {@link Poller} has seen the end.
 */
public final class Waiter {
  public static final long FOREVER = Long.MAX_VALUE;

  static final long SPIN_NANOS = 3_000_000;
  private static final long LONGEST_SLEEP_NANOS = 1_000_000;
  private static final int SLEEP_SHARE = 64;
  private static final int YIELDS = 16;

  private final @Nullable BlockedThreads blocked;
  private final long timeoutNanos;
  private final boolean interruptible;
  private final long start = System.nanoTime();
  private int givenWay;

  public Waiter(@Nullable BlockedThreads blocked, long timeoutNanos, boolean interruptible) {
    this.blocked = blocked;
    this.timeoutNanos = timeoutNanos;
    this.interruptible = interruptible;
  }

  public static Waiter withoutGpu(long timeoutNanos) {
    return new Waiter(null, timeoutNanos, true);
  }

  /** Checks a user's timeout. One too long to count is for ever. */
  public static long nanos(Duration timeout) {
    if (Objects.requireNonNull(timeout, "timeout").isNegative()) {
      throw new IllegalArgumentException("the timeout " + timeout + " is negative: use 0 or more.");
    }
    return TimeUnit.NANOSECONDS.convert(timeout);
  }

  public long elapsedNanos() {
    return System.nanoTime() - start;
  }

  public long remainingNanos() {
    return timeoutNanos - elapsedNanos();
  }

  /** Waits for a native wait and ends it. Returns false if time ran out first. */
  public boolean await(long wait) {
    try {
      return poll(wait);
    } finally {
      Native.endWait(wait);
    }
  }

  /** Like {@link #await}, but leaves the wait to the caller to end. */
  public boolean poll(long wait) {
    return ask(wait, Math.min(timeoutNanos, SPIN_SLICE_NANOS))
        || whileBlocked(() -> spin(wait) || park(wait));
  }

  private boolean ask(long wait, long spinNanos) {
    return Native.pollWait(wait, spinNanos, timeoutNanos != FOREVER);
  }

  private boolean spin(long wait) {
    long limit = Threads.isVirtual() ? 0 : Math.min(timeoutNanos, SPIN_NANOS);
    while (elapsedNanos() < limit && !Thread.currentThread().isInterrupted()) {
      if (ask(wait, SPIN_SLICE_NANOS)) {
        return true;
      }
    }
    return false;
  }

  private boolean park(long wait) {
    if (remainingNanos() > 0) {
      CountDownLatch over = new CountDownLatch(1);
      Poller.watch(wait, start, over::countDown);
      try {
        parkOn(over);
      } finally {
        Poller.forget(wait);
      }
    }
    return ask(wait, 0);
  }

  private void parkOn(CountDownLatch over) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          boolean unused = over.await(remainingNanos(), TimeUnit.NANOSECONDS);
          return;
        } catch (InterruptedException e) {
          interrupted = true;
          if (interruptible) {
            throw interruption();
          }
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Runs a wait, during which this thread counts as blocked. */
  public boolean whileBlocked(BooleanSupplier wait) {
    return blocked == null ? wait.getAsBoolean() : blocked.countDuring(wait);
  }

  /** Returns false if time ran out before {@code done} held. */
  public boolean sleepUntil(BooleanSupplier done) {
    while (!done.getAsBoolean()) {
      if (remainingNanos() <= 0) {
        return false;
      }
      if (interruptible && Thread.currentThread().isInterrupted()) {
        throw interruption();
      }
      Threads.sleep(Math.min(sleepAfter(elapsedNanos()), remainingNanos()));
    }
    return true;
  }

  /**
   * Lets another thread finish a step that is bounded, and so heeds no interrupt. Returns false if
   * time has run out.
   */
  public boolean giveWay() {
    if (++givenWay <= YIELDS) {
      Threads.offerCore();
    } else if (remainingNanos() > 0) {
      Threads.sleep(Math.min(sleepAfter(elapsedNanos()), remainingNanos()));
    } else {
      return false;
    }
    return true;
  }

  static long sleepAfter(long waitedNanos) {
    return Math.min(1 + waitedNanos / SLEEP_SHARE, LONGEST_SLEEP_NANOS);
  }

  public static RuntimeException interruption() {
    return Failure.INTERRUPTED.exception(
        "thread \"%s\" was interrupted while it waited for the GPU. Work already queued goes on."
            .formatted(Thread.currentThread().getName()));
  }
}
