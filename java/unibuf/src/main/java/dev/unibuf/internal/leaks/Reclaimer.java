package dev.unibuf.internal.leaks;

import dev.unibuf.internal.platform.Log;
import dev.unibuf.internal.platform.Threads;
import java.lang.System.Logger.Level;
import java.lang.ref.ReferenceQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reclaims and reports what was never closed, on a daemon thread that lives while anything is open.
 */
public final class Reclaimer {
  static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();
  static final LeakWatchList OWNERS = new LeakWatchList();
  public static final LeakWatchList VIEWS = new LeakWatchList();

  private static final long ROUND_MILLIS = 1000;

  /** Held while a watch runs, so that {@link #collect()} returns only after all have. */
  private static final ReentrantLock RECLAIMING = new ReentrantLock();

  private static final AtomicLong COLLECTIONS_BEGUN = new AtomicLong();

  private static volatile Runnable eachSecond = () -> {};
  private static boolean running;

  private Reclaimer() {}

  /** Called once a new {@code Gpu} or {@code Descriptor} is watched. All else needs an open Gpu. */
  public static synchronized void start() {
    if (!running) {
      Threads.newDaemon("unibuf-reclaimer", Reclaimer::run).start();
      running = true;
    }
  }

  /** Has the thread also run this once a second. */
  public static void setEachSecond(Runnable chore) {
    eachSecond = chore;
  }

  private static synchronized boolean isNeeded() {
    running = !(OWNERS.isEmpty() && VIEWS.isEmpty());
    return running;
  }

  private static void run() {
    long lastRound = System.nanoTime();
    boolean missedOne = false;
    while (true) {
      try {
        if (QUEUE.remove(ROUND_MILLIS) instanceof LeakWatch watch) {
          reclaim(watch);
        }
        if ((System.nanoTime() - lastRound) / 1_000_000 >= ROUND_MILLIS) {
          lastRound = System.nanoTime();
          if (missedOne) {
            reclaimUnreachable();
            missedOne = false;
          }
          reclaimAbandonedViews();
          eachSecond.run();
          if (!isNeeded()) {
            return;
          }
        }
      } catch (InterruptedException | OutOfMemoryError e) {
        // Neither is a reason to leave native memory unwatched.
        missedOne = true;
      }
    }
  }

  /**
   * Reclaims more than the caller is about to add. Events need no closing and have no budget, so
   * threads could otherwise forget them faster than one thread reclaims them.
   */
  public static void keepPace() {
    for (int i = 0; i < 2 && QUEUE.poll() instanceof LeakWatch watch; i++) {
      reclaim(watch);
    }
  }

  /**
   * Has the garbage collector look for forgotten memory, and reclaims what it finds. Threads that
   * ask during one collection share the next.
   */
  static void collect() {
    long before = COLLECTIONS_BEGUN.get();
    RECLAIMING.lock();
    try {
      if (!COLLECTIONS_BEGUN.compareAndSet(before, before + 1)) {
        return;
      }
      System.gc();
      reclaimUnreachable();
      reclaimAbandonedViews();
    } finally {
      RECLAIMING.unlock();
    }
  }

  /** Runs {@code look} while nothing is half reclaimed: gone from the ledger, and in no journal. */
  public static <T> T betweenReclaims(Supplier<T> look) {
    RECLAIMING.lock();
    try {
      return look.get();
    } finally {
      RECLAIMING.unlock();
    }
  }

  private static void reclaimUnreachable() {
    reclaimAll(VIEWS, watch -> watch.refersTo(null));
    reclaimAll(OWNERS, watch -> watch.refersTo(null));
  }

  public static void reclaimAbandonedViews() {
    reclaimAll(VIEWS, LeakWatch::isAbandoned);
  }

  private static void reclaimAll(LeakWatchList watches, Predicate<LeakWatch> due) {
    watches.select(due).forEach(Reclaimer::reclaim);
  }

  /** A watch stays listed until it has run, so that whoever needs its effect waits for it here. */
  private static void reclaim(LeakWatch watch) {
    RECLAIMING.lock();
    try {
      if (watch.isActive()) {
        watch.reclaim();
        watch.cancel();
      }
    } catch (RuntimeException e) {
      watch.cancel();
      Log.LOGGER.log(Level.WARNING, "could not reclaim what was never closed", e);
    } finally {
      RECLAIMING.unlock();
    }
  }

  public static void report(String subject, @Nullable Throwable origin) {
    String message = subject + " was never closed, and has been reclaimed.";
    if (origin == null) {
      String hint =
          " Use try-with-resources. -Dunibuf.trace=true shows where memory was allocated.";
      Log.LOGGER.log(Level.WARNING, message + hint);
    } else {
      Log.LOGGER.log(Level.WARNING, message, origin);
    }
  }
}
