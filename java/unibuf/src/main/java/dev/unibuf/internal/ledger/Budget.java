package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.bridge.Outcomes;
import dev.unibuf.internal.leaks.Collector;
import dev.unibuf.internal.platform.Failure;
import dev.unibuf.internal.waiting.BlockedThreads;
import dev.unibuf.internal.waiting.Waiter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** The waiting for one of a {@code Gpu}'s budgets. The counting is the ledger's. */
public final class Budget {
  /**
   * How long a request that does not wait gives closed memory's work. One that does wait asks after
   * this long, once, whether forgotten memory is what it waits for.
   */
  private static final long MOMENT_NANOS = Duration.ofMillis(100).toNanos();

  /** One try at taking from the budget. */
  public interface Request {
    /**
     * Where the budget is spent, this says what holds it if it {@code retryWhenFull}, and otherwise
     * throws.
     */
    long run(boolean retryWhenFull);
  }

  final long limit;

  private final BlockedThreads blocked;
  private final Collector collector;
  private final Movements movements;

  /** Only the first in line polls, so that a thread which keeps allocating cannot starve it. */
  private final ReentrantLock line = new ReentrantLock(true);

  Budget(BlockedThreads blocked, Collector collector, Movements movements, long limit) {
    this.movements = movements;
    this.collector = collector;
    this.limit = limit;
    this.blocked = blocked;
  }

  /** Returns how long to wait. A size that the ledger will refuse does not stand in line first. */
  public long waitFor(long bytes, long waitNanos) {
    return bytes > 0 && bytes <= limit ? waitNanos : 0;
  }

  /** Returns the handle of what {@code request} makes. */
  public long take(long waitNanos, Request request) {
    movements.report();
    boolean isBehindOthers = waitNanos > 0 && line.isLocked();
    long outcome = isBehindOthers ? Codes.HELD_BY_OPEN_MEMORY : request.run(true);
    if (Outcomes.isResult(outcome)) {
      return outcome;
    }
    try {
      return new Shortage(waitNanos, request).overcome(outcome);
    } finally {
      movements.report();
    }
  }

  /**
   * Answers the failure of an operation. If it had no room for its mirrored {@code operands}, and
   * forgotten memory could be why, this looks for that and tries once more.
   */
  long retryAfterCollection(
      RuntimeException failure, List<Entry> operands, LongSupplier operation) {
    if (!Failure.factory().isOutOfMemory(failure)) {
      throw failure;
    }
    long bytes = operands.stream().distinct().mapToLong(Entry::mirroredBytes).sum();
    if (bytes == 0 || bytes > limit || !collector.collect()) {
      throw failure;
    }
    boolean succeeded = false;
    try {
      long result = operation.getAsLong();
      succeeded = true;
      return result;
    } finally {
      collector.noteResult(succeeded);
    }
  }

  /** A request that found no room at its first try. */
  private final class Shortage {
    private final long waitNanos;
    private final Request request;
    private final Waiter waiter;

    /** That of the latest try. */
    private long outcome;

    private boolean hasCollected;

    Shortage(long waitNanos, Request request) {
      this.waitNanos = waitNanos;
      this.request = request;
      this.waiter = new Waiter(blocked, waitNanos > 0 ? waitNanos : Waiter.FOREVER, true);
    }

    long overcome(long firstOutcome) {
      outcome = firstOutcome;
      if (settles(true) || (waitNanos > 0 ? succeedsInLine() : succeedsAfterWork())) {
        return outcome;
      }
      boolean collected = outcome == Codes.HELD_BY_OPEN_MEMORY && collector.collect();
      boolean succeeded = false;
      try {
        succeeded = succeeds(false);
      } finally {
        if (collected) {
          collector.noteResult(succeeded);
        }
      }
      if (succeeded) {
        return outcome;
      }
      throw Failure.OUT_OF_MEMORY.exception(
          ("no memory came free within %s: cached or evicted blocks are being given back, but the driver frees"
                  + " only when the GPU is idle. Wait longer, or raise the budget.")
              .formatted(Duration.ofNanos(waitNanos)));
    }

    private boolean succeeds(boolean retryWhenFull) {
      outcome = request.run(retryWhenFull);
      return settles(retryWhenFull);
    }

    /** Waits while the pool gives idle memory back to make room, and returns whether it has. */
    private boolean settles(boolean retryWhenFull) {
      while (clearsObstacle()) {
        outcome = request.run(retryWhenFull);
      }
      return Outcomes.isResult(outcome);
    }

    private boolean clearsObstacle() {
      if (Outcomes.isReservation(outcome)) {
        // On a limited card, the copy that an eviction makes revokes buffers as any work does.
        long ticket = Outcomes.handleIn(outcome);
        try {
          Buffers.revokeAll(ticket, waiter.remainingNanos());
        } finally {
          Native.cancelReservation(ticket);
        }
        return true;
      }
      return outcome == Codes.BUSY
          ? waiter.giveWay()
          : Outcomes.isWait(outcome) && waiter.await(Outcomes.handleIn(outcome));
    }

    /** Gives closed memory's work a moment, in place of a collection. */
    private boolean succeedsAfterWork() {
      if (outcome == Codes.HELD_BY_WORK && collector.isOn) {
        Waiter brief = new Waiter(blocked, MOMENT_NANOS, true);
        BooleanSupplier isOver = () -> succeeds(true) || outcome != Codes.HELD_BY_WORK;
        brief.whileBlocked(() -> brief.sleepUntil(isOver));
      }
      return Outcomes.isResult(outcome);
    }

    private boolean succeedsInLine() {
      // One whose time ran out behind others has yet to learn what holds the budget.
      return waiter.whileBlocked(this::succeedsAtFront) || succeeds(true);
    }

    private boolean succeedsAtFront() {
      try {
        if (!line.tryLock(waiter.remainingNanos(), TimeUnit.NANOSECONDS)) {
          return false;
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw Waiter.interruption();
      }
      try {
        return waiter.sleepUntil(this::succeedsNow);
      } finally {
        line.unlock();
      }
    }

    private boolean succeedsNow() {
      if (succeeds(true)) {
        return true;
      }
      if (outcome == Codes.HELD_BY_OPEN_MEMORY
          && !hasCollected
          && waiter.elapsedNanos() > MOMENT_NANOS) {
        hasCollected = collector.collect();
      }
      return false;
    }
  }
}
