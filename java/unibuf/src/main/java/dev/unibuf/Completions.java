package dev.unibuf;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns native waits into futures. One daemon thread polls them all, at a {@link Waiter}'s pace,
 * for as long as there are any. The driver's own callbacks would stall their stream, and are
 * skipped after a fault.
 */
final class Completions {
  private static final long IDLE_SPIN_NANOS = 100_000;
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final Queue<Pending> ARRIVALS = new ConcurrentLinkedQueue<>();

  private static @Nullable Thread poller;

  private record Pending(long handle, CompletableFuture<Void> future, Executor executor) {}

  private Completions() {}

  static CompletableFuture<Void> of(LongSupplier wait, Executor executor) {
    Objects.requireNonNull(executor, "executor");
    CompletableFuture<Void> future = new CompletableFuture<>();
    try {
      ARRIVALS.add(new Pending(wait.getAsLong(), future, executor));
    } catch (DeviceLostException fault) {
      return CompletableFuture.failedFuture(fault);
    }
    LockSupport.unpark(poller());
    return future;
  }

  private static synchronized Thread poller() {
    if (poller == null || !poller.isAlive()) {
      poller = Daemons.newThread("unibuf-completions", Completions::run);
      poller.start();
    }
    return poller;
  }

  private static synchronized boolean retire() {
    if (ARRIVALS.isEmpty()) {
      poller = null;
    }
    return poller == null;
  }

  private static void run() {
    List<Pending> pending = new ArrayList<>();
    long lastChange = System.nanoTime();
    while (true) {
      boolean changed = false;
      for (Pending arrival = ARRIVALS.poll(); arrival != null; arrival = ARRIVALS.poll()) {
        changed |= pending.add(arrival);
      }
      if (pending.removeIf(Completions::finish) || changed) {
        lastChange = System.nanoTime();
      }
      long quiet = System.nanoTime() - lastChange;
      // A callback on a direct executor may have set it, and parking would then return at once.
      boolean unused = Thread.interrupted();
      if (quiet < (pending.isEmpty() ? IDLE_SPIN_NANOS : Waiter.SPIN_NANOS)) {
        Waiter.offerCore();
      } else if (!pending.isEmpty()) {
        LockSupport.parkNanos(Waiter.sleepAfter(quiet));
      } else if (quiet < LINGER_NANOS) {
        LockSupport.parkNanos(LINGER_NANOS);
      } else if (retire()) {
        return;
      }
    }
  }

  /** Returns whether the wait is over, or nobody wants it any more. */
  private static boolean finish(Pending pending) {
    CompletableFuture<Void> future = pending.future;
    Runnable completion = () -> future.complete(null);
    try {
      if (!future.isDone() && !Native.pollWait(pending.handle, 0)) {
        return false;
      }
    } catch (RuntimeException fault) {
      completion = () -> future.completeExceptionally(fault);
    }
    Native.endWait(pending.handle);
    try {
      pending.executor.execute(completion);
    } catch (RuntimeException | Error rejection) {
      future.completeExceptionally(rejection);
    }
    return true;
  }
}
