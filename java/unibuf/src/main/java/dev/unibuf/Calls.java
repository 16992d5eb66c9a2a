package dev.unibuf;

import org.jspecify.annotations.Nullable;

/**
 * Makes a native call that may meet an obstacle, which Java clears before it calls again.
 *
 * <p>Such a call returns its result, which is never negative, or {@link #BUSY}, or minus a handle
 * shifted left by one. The low bit then tells a reservation, with buffers to revoke, from a wait.
 */
final class Calls {
  /** Another thread is in the way for now. */
  static final long BUSY = -1;

  /** What {@link #make(Waiter, Attempt)} returns when the waiter's time is up. */
  static final long TIMED_OUT = Long.MIN_VALUE;

  private Calls() {}

  /** One try. */
  interface Attempt {
    /** Calls with the ticket of the reservation that the last try made, or with zero. */
    long run(long ticket);
  }

  /** Makes a call that waits for as long as it takes, unless it is interrupted. */
  static long make(Gpu gpu, Attempt attempt) {
    return make(gpu, true, attempt);
  }

  /** Makes a call that an interrupt must not stop, such as a close. */
  static long insist(@Nullable Gpu gpu, Attempt attempt) {
    return make(gpu, false, attempt);
  }

  private static long make(@Nullable Gpu gpu, boolean interruptible, Attempt attempt) {
    long first = tryOnce(attempt, 0);
    if (first >= 0) {
      return first;
    }
    try {
      return overcome(new Waiter(gpu, Waiter.FOREVER, interruptible), attempt, first);
    } catch (VirtualMachineError e) {
      abandon(first);
      throw e;
    }
  }

  static long make(Waiter waiter, Attempt attempt) {
    return overcome(waiter, attempt, tryOnce(attempt, 0));
  }

  private static long tryOnce(Attempt attempt, long ticket) {
    int reclaimed = ViewWatch.reclaimed();
    try {
      return attempt.run(ticket);
    } catch (AccessConflictException e) {
      ViewWatch.endThoseOfDeadThreads();
      if (ViewWatch.reclaimed() != reclaimed) {
        return BUSY;
      }
      throw e;
    }
  }

  private static long overcome(Waiter waiter, Attempt attempt, long first) {
    long ticket = 0;
    long result = first;
    try {
      for (; result < 0; result = tryOnce(attempt, ticket)) {
        if (result == BUSY) {
          waiter.giveWay();
        } else if ((-result & 1) == 0) {
          if (!waiter.await(handleIn(result))) {
            return TIMED_OUT;
          }
        } else {
          long old = ticket;
          ticket = handleIn(result);
          Native.cancelReservation(old);
          Buffers.revokeAll(ticket);
        }
      }
      return result;
    } catch (VirtualMachineError e) {
      abandon(result);
      throw e;
    } finally {
      if (ticket != 0) {
        Native.cancelReservation(ticket);
      }
    }
  }

  /** Ends an obstacle, if it has not ended. A reservation left behind would hold up every call. */
  private static void abandon(long result) {
    if (result < BUSY && (-result & 1) == 0) {
      Native.endWait(handleIn(result));
    } else if (result < BUSY) {
      Native.cancelReservation(handleIn(result));
    }
  }

  static long handleIn(long obstacle) {
    return -obstacle >> 1;
  }
}
