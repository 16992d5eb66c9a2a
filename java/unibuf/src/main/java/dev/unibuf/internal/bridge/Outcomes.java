package dev.unibuf.internal.bridge;

/**
 * Takes apart the outcome of a native call that may meet an obstacle. That is one {@code long}, so
 * that a call which meets none allocates nothing: its result, which is never negative, or a plain
 * code such as {@link Codes#BUSY}, or a wait or a reservation.
 */
public final class Outcomes {
  private static final long LOWEST_CODE = Codes.HELD_BY_IDLE_BLOCKS;

  private Outcomes() {}

  public static boolean isResult(long outcome) {
    return outcome >= 0;
  }

  /** Returns whether the call must be made again once a wait is over. */
  public static boolean isWait(long outcome) {
    return outcome < LOWEST_CODE && (-outcome & Codes.IS_RESERVATION) == 0;
  }

  /** Returns whether the call must be made again once a reservation's buffers are revoked. */
  public static boolean isReservation(long outcome) {
    return outcome < LOWEST_CODE && (-outcome & Codes.IS_RESERVATION) != 0;
  }

  /** Returns the wait, or the reservation's ticket. */
  public static long handleIn(long obstacle) {
    return -obstacle >> Codes.OBSTACLE_SHIFT;
  }
}
