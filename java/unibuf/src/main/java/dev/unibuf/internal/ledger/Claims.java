package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Native;

/** The life of the ledger's claim behind a buffer or a view: opened, settled, ended. */
public final class Claims {
  private Claims() {}

  /** Tries once to enter a claim, and returns what {@link Native#openClaim} does. */
  public static long open(Range range, HostAccess access) {
    return Native.openClaim(
        range.entry().handleFor(access.call),
        range.offset(),
        range.size(),
        access.claim,
        access.isOnlyIfReady(),
        Thread.currentThread().getId());
  }

  public static long id(long opened) {
    return opened >> Codes.CLAIM_SHIFT;
  }

  /** Returns true once the host may touch the claim's bytes, or false if time runs out first. */
  public static boolean settle(Range range, HostAccess access, long opened, long timeoutNanos) {
    return (opened & Codes.CLAIM_IS_SETTLED) != 0 || await(range, access, id(opened), timeoutNanos);
  }

  private static boolean await(Range range, HostAccess access, long claim, long timeoutNanos) {
    Entry entry = range.entry();
    Calls.Attempt settle =
        ticket ->
            Native.settleClaim(
                entry.handle, range.offset(), range.size(), access.claim, claim, timeoutNanos);
    return Calls.make(entry.gpu, timeoutNanos, true, settle) != Calls.TIMED_OUT;
  }

  /** Ends a claim through which nothing can be touched any more. */
  public static void end(long memory, long offset, long size, long claim) {
    if (Native.endClaim(memory, offset, size, claim)) {
      revert(memory);
    }
  }

  /** Completes the closing of a stream that a claim on this memory held up. */
  public static void revert(long memory) {
    Calls.uninterruptibly(null, ticket -> Native.revert(memory, ticket));
  }
}
