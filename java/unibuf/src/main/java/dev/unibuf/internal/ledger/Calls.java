package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.bridge.Outcomes;
import dev.unibuf.internal.platform.Failure;
import dev.unibuf.internal.waiting.BlockedThreads;
import dev.unibuf.internal.waiting.Waiter;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Makes a native call that may meet an obstacle, which Java clears before it calls again. */
public final class Calls {
  /** What a call with a timeout returns when its time is up. */
  static final long TIMED_OUT = Long.MIN_VALUE;

  private Calls() {}

  /** One try. */
  public interface Attempt {
    /** Calls with the ticket of the reservation that the last try made, or with zero. */
    long run(long ticket);
  }

  /** Makes a call that waits for as long as it takes, unless it is interrupted. */
  public static long make(OpenGpu gpu, Attempt attempt) {
    return make(gpu, Waiter.FOREVER, true, attempt);
  }

  /** Makes a call that an interrupt must not stop, such as a close. */
  static long uninterruptibly(@Nullable OpenGpu gpu, Attempt attempt) {
    return make(gpu, Waiter.FOREVER, false, attempt);
  }

  /** Returns {@link #TIMED_OUT} if the obstacles outlast the timeout. */
  public static long make(
      @Nullable OpenGpu gpu, long timeoutNanos, boolean interruptible, Attempt attempt) {
    if (gpu == null || !gpu.movements.areRecorded()) {
      return makeUnrecorded(gpu, timeoutNanos, interruptible, attempt);
    }
    gpu.movements.report();
    try {
      return makeUnrecorded(gpu, timeoutNanos, interruptible, attempt);
    } finally {
      gpu.movements.report();
    }
  }

  private static long makeUnrecorded(
      @Nullable OpenGpu gpu, long timeoutNanos, boolean interruptible, Attempt attempt) {
    long first = tryOnce(attempt, 0);
    if (Outcomes.isResult(first)) {
      return first;
    }
    try {
      BlockedThreads blocked = gpu == null ? null : gpu.blockedThreads;
      return clearObstacles(new Waiter(blocked, timeoutNanos, interruptible), attempt, first);
    } catch (VirtualMachineError e) {
      abandon(first);
      throw e;
    }
  }

  private static long tryOnce(Attempt attempt, long ticket) {
    int reclaimed = ViewLeakWatch.reclaimed();
    try {
      return attempt.run(ticket);
    } catch (RuntimeException e) {
      // The view in the way may be that of a thread which has died.
      OptionalLong viewer = Failure.factory().viewerInConflict(e);
      if (viewer.isPresent()) {
        ViewLeakWatch.endIfDead(viewer.getAsLong());
        if (ViewLeakWatch.reclaimed() != reclaimed) {
          return Codes.BUSY;
        }
      }
      throw e;
    }
  }

  private static long clearObstacles(Waiter waiter, Attempt attempt, long first) {
    long ticket = 0;
    long outcome = first;
    try {
      for (; !Outcomes.isResult(outcome); outcome = tryOnce(attempt, ticket)) {
        if (outcome == Codes.BUSY) {
          if (!waiter.giveWay()) {
            return TIMED_OUT;
          }
        } else if (Outcomes.isWait(outcome)) {
          if (!waiter.await(Outcomes.handleIn(outcome))) {
            return TIMED_OUT;
          }
        } else {
          long old = ticket;
          ticket = Outcomes.handleIn(outcome);
          Native.cancelReservation(old);
          Buffers.revokeAll(ticket, waiter.remainingNanos());
        }
      }
      return outcome;
    } catch (VirtualMachineError e) {
      abandon(outcome);
      throw e;
    } finally {
      if (ticket != 0) {
        Native.cancelReservation(ticket);
      }
    }
  }

  /** Ends an obstacle, if it has not ended. A reservation left behind would hold up every call. */
  private static void abandon(long outcome) {
    if (Outcomes.isWait(outcome)) {
      Native.endWait(Outcomes.handleIn(outcome));
    } else if (Outcomes.isReservation(outcome)) {
      Native.cancelReservation(Outcomes.handleIn(outcome));
    }
  }
}
