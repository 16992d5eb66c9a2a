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
    long result = tryOnce(attempt, 0);
    return result >= 0 ? result : overcome(new Waiter(gpu, Waiter.FOREVER), attempt, result);
  }

  /** Makes a call that an interrupt must not stop, such as a close. */
  static long insist(@Nullable Gpu gpu, Attempt attempt) {
    long result = tryOnce(attempt, 0);
    return result >= 0 ? result : overcome(Waiter.uninterruptible(gpu), attempt, result);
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
    try {
      long result = first;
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
    } finally {
      if (ticket != 0) {
        Native.cancelReservation(ticket);
      }
    }
  }

  static long handleIn(long obstacle) {
    return -obstacle >> 1;
  }
}
