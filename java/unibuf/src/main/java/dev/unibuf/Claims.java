package dev.unibuf;

import java.time.Duration;

/** The life of the ledger's claim behind a buffer or a view: opened, settled, ended. */
final class Claims {
  private Claims() {}

  /** Tries once to enter a claim, and returns what {@link Native#openClaim} does. */
  static long open(HostSpan span, Way way) {
    long memory = span.allocation.handleFor(way.call);
    return Native.openClaim(
        memory, span.offset, span.size, way.flags, Thread.currentThread().getId());
  }

  static long id(long opened) {
    return opened >> 1;
  }

  /** Returns once the host may touch the claim's bytes. */
  static void settle(HostSpan span, Way way, long opened, long timeoutNanos) {
    if ((opened & 1) == 0) {
      await(span, way, id(opened), timeoutNanos);
    }
  }

  private static void await(HostSpan span, Way way, long claim, long timeoutNanos) {
    Allocation allocation = span.allocation;
    Calls.Attempt settle =
        ticket -> Native.settleClaim(allocation.handle, span.offset, span.size, claim);
    if (Calls.make(new Waiter(allocation.gpu, timeoutNanos), settle) == Calls.TIMED_OUT) {
      throw Events.refused(
          new AccessConflictException(
              ("%s timed out after %s: GPU work that conflicts with %s is still in flight. Wait longer,"
                      + " or see gpu.describe() for that work.")
                  .formatted(way.call, Duration.ofNanos(timeoutNanos), span)));
    }
  }

  /** Ends a claim through which nothing can be touched any more. */
  static void end(long memory, long offset, long size, long claim) {
    if (Native.endClaim(memory, offset, size, claim)) {
      revert(memory);
    }
  }

  /** Completes the closing of a stream that a claim on this memory held up. */
  static void revert(long memory) {
    Calls.insist(null, ticket -> Native.revert(memory, ticket));
  }
}
