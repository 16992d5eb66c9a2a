package dev.unibuf.internal.leaks;

import dev.unibuf.internal.platform.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps watches reachable. It is split into lanes by thread, so that threads share no lock. */
public final class LeakWatchList {
  private static final int LANES = 64;

  private final Lane[] lanes = Stream.generate(PaddedLane::new).limit(LANES).toArray(Lane[]::new);

  LeakWatchList() {}

  Lane currentLane() {
    return laneOf(Thread.currentThread().getId());
  }

  public Lane laneOf(long thread) {
    return lanes[(int) thread & (LANES - 1)];
  }

  List<LeakWatch> select(Predicate<LeakWatch> wanted) {
    List<LeakWatch> found = new ArrayList<>();
    for (Lane lane : lanes) {
      lane.select(wanted, found);
    }
    return found;
  }

  boolean isEmpty() {
    return Stream.of(lanes).allMatch(Lane::isEmpty);
  }

  /**
   * A linked list behind a spin lock, which costs a third of a monitor. Nothing waits long under
   * it.
   */
  public static class Lane {
    private static final AtomicIntegerFieldUpdater<Lane> HELD =
        AtomicIntegerFieldUpdater.newUpdater(Lane.class, "held");

    /** Releasing is a call, and so falls back on a plain write where the stack has no room. */
    @SuppressWarnings("UnusedVariable") // HELD reads it.
    private volatile int held;

    private @Nullable LeakWatch first;

    private Lane() {}

    void add(LeakWatch watch) {
      lock();
      watch.next = first;
      if (first != null) {
        first.previous = watch;
      }
      first = watch;
      try {
        HELD.lazySet(this, 0);
      } catch (StackOverflowError e) {
        held = 0;
      }
    }

    @SuppressWarnings("ReferenceEquality")
    boolean remove(LeakWatch watch) {
      lock();
      LeakWatch previous = watch.previous;
      LeakWatch next = watch.next;
      boolean listed = previous != null || first == watch;
      if (previous != null) {
        previous.next = next;
      } else if (listed) {
        first = next;
      }
      if (next != null) {
        next.previous = previous;
      }
      watch.previous = null;
      watch.next = null;
      try {
        HELD.lazySet(this, 0);
      } catch (StackOverflowError e) {
        held = 0;
      }
      return listed;
    }

    @SuppressWarnings("ReferenceEquality")
    boolean contains(LeakWatch watch) {
      lock();
      boolean listed = watch.previous != null || first == watch;
      held = 0;
      return listed;
    }

    /**
     * Visits the watches that were added after the last one that was {@code seen}, oldest first.
     */
    public void visitNew(Predicate<LeakWatch> seen, Consumer<LeakWatch> visit) {
      lock();
      try {
        LeakWatch oldest = null;
        for (LeakWatch watch = first; watch != null && !seen.test(watch); watch = watch.next) {
          oldest = watch;
        }
        for (LeakWatch watch = oldest; watch != null; watch = watch.previous) {
          visit.accept(watch);
        }
      } finally {
        held = 0;
      }
    }

    private boolean isEmpty() {
      lock();
      boolean empty = first == null;
      held = 0;
      return empty;
    }

    private void select(Predicate<LeakWatch> wanted, List<LeakWatch> found) {
      lock();
      try {
        for (LeakWatch watch = first; watch != null; watch = watch.next) {
          if (wanted.test(watch)) {
            found.add(watch);
          }
        }
      } finally {
        held = 0;
      }
    }

    private void lock() {
      while (!HELD.compareAndSet(this, 0, 1)) {
        Threads.offerCore();
      }
    }
  }

  /**
   * Keeps the next lane off this one's cache lines. The JVM puts a class's own longs between its
   * other fields, but a subclass's after them.
   */
  @SuppressWarnings("UnusedVariable")
  private static final class PaddedLane extends Lane {
    private long p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15;
  }
}
