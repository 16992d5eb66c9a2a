package dev.unibuf;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** The waiting for one of a {@code Gpu}'s budgets. The counting is the ledger's. */
final class Budget {
  /** A wait this long asks, once, whether forgotten memory is what it waits for. */
  private static final long COLLECT_AFTER_NANOS = Duration.ofMillis(100).toNanos();

  /** One try at taking from the budget. */
  interface Request {
    /** Where the budget is spent, a patient try returns {@link Calls#BUSY} and another throws. */
    long run(boolean patient);
  }

  final long limit;

  private final Gpu gpu;

  /** Only the first in line polls, so that a thread which keeps allocating cannot starve it. */
  private final ReentrantLock line = new ReentrantLock(true);

  Budget(Gpu gpu, long limit) {
    this.limit = limit;
    this.gpu = gpu;
  }

  /** Returns the handle of what {@code request} makes. */
  long take(long waitNanos, Request request) {
    long result = waitNanos > 0 && line.isLocked() ? Calls.BUSY : request.run(true);
    return result >= 0 ? result : takeSlowly(waitNanos, request, result);
  }

  private long takeSlowly(long waitNanos, Request request, long first) {
    Waiter waiter = new Waiter(gpu, waitNanos > 0 ? waitNanos : Waiter.FOREVER);
    long[] result = {afterFrees(waiter, request, true, first)};
    if (result[0] < 0 && waitNanos > 0) {
      waiter.blocked(() -> waitInLine(waiter, request, result));
    }
    if (result[0] < 0) {
      Reclaimer.collect();
      result[0] = afterFrees(waiter, request, false, request.run(false));
    }
    if (result[0] < 0) {
      throw new GpuOutOfMemoryException(
          ("no memory came free within %s: cached blocks are being given back, but the driver frees"
                  + " only when the GPU is idle. Wait longer, or raise the budget.")
              .formatted(Duration.ofNanos(waitNanos)));
    }
    return result[0];
  }

  /** Waits while the pool gives cached blocks back to make room. */
  private static long afterFrees(Waiter waiter, Request request, boolean patient, long first) {
    long result = first;
    while (result < Calls.BUSY) {
      result = waiter.await(Calls.handleIn(result)) ? request.run(patient) : Calls.BUSY;
    }
    return result;
  }

  private boolean waitInLine(Waiter waiter, Request request, long[] result) {
    try {
      if (!line.tryLock(waiter.remainingNanos(), TimeUnit.NANOSECONDS)) {
        return false;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Waiter.interruption();
    }
    try {
      boolean[] collected = {false};
      return waiter.sleepUntil(
          () -> {
            result[0] = afterFrees(waiter, request, true, request.run(true));
            if (result[0] < 0 && !collected[0] && waiter.elapsedNanos() > COLLECT_AFTER_NANOS) {
              collected[0] = true;
              Reclaimer.collect();
            }
            return result[0] >= 0;
          });
    } finally {
      line.unlock();
    }
  }
}
