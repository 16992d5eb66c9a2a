package dev.unibuf;

import java.util.Iterator;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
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
  private static final int MOST_PENDING = 65_536;
  private static final Queue<Pending> PENDING = new ConcurrentLinkedQueue<>();
  private static final AtomicInteger COUNT = new AtomicInteger();

  private static @Nullable Thread poller;

  private record Pending(long handle, CompletableFuture<Void> future, Executor executor) {}

  private Completions() {}

  static CompletableFuture<Void> of(LongSupplier wait, Executor executor) {
    Objects.requireNonNull(executor, "executor");
    if (COUNT.get() >= MOST_PENDING) {
      throw new IllegalStateException(
          "%d futures already wait for the GPU, the limit: join or cancel some, or share one."
              .formatted(MOST_PENDING));
    }
    CompletableFuture<Void> future = new CompletableFuture<>();
    long handle = 0;
    try {
      handle = wait.getAsLong();
      PENDING.add(new Pending(handle, future, executor));
    } catch (DeviceLostException fault) {
      return CompletableFuture.failedFuture(fault);
    } catch (VirtualMachineError e) {
      Native.endWait(handle);
      throw e;
    }
    COUNT.incrementAndGet();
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
    if (PENDING.isEmpty()) {
      poller = null;
    }
    return poller == null;
  }

  private static void run() {
    long lastChange = System.nanoTime();
    int known = 0;
    while (true) {
      if (finishSome() || known != COUNT.get()) {
        lastChange = System.nanoTime();
        known = COUNT.get();
      }
      long quiet = System.nanoTime() - lastChange;
      // A callback on a direct executor may have set it, and parking would then return at once.
      boolean unused = Thread.interrupted();
      if (quiet < (PENDING.isEmpty() ? IDLE_SPIN_NANOS : Waiter.SPIN_NANOS)) {
        Waiter.offerCore();
      } else if (!PENDING.isEmpty()) {
        LockSupport.parkNanos(Waiter.sleepAfter(quiet));
      } else if (quiet < LINGER_NANOS) {
        LockSupport.parkNanos(LINGER_NANOS);
      } else if (retire()) {
        return;
      }
    }
  }

  /** Returns whether any wait has ended. */
  private static boolean finishSome() {
    boolean any = false;
    try {
      for (Iterator<Pending> all = PENDING.iterator(); all.hasNext(); ) {
        Pending pending = all.next();
        if (finish(pending)) {
          all.remove();
          COUNT.decrementAndGet();
          Native.endWait(pending.handle);
          any = true;
        }
      }
    } catch (OutOfMemoryError e) {
      // Were this thread to die, its futures would never complete. The next round tries again.
    }
    return any;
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
    try {
      pending.executor.execute(completion);
    } catch (RuntimeException | Error rejection) {
      future.completeExceptionally(rejection);
    }
    return true;
  }
}
