package dev.unibuf;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;

/** Shares a task, whose workers take its pieces from one counter, with threads that are free. */
final class Crew {
  /** With every thread busy, a task simply has fewer workers. */
  private static final ExecutorService THREADS =
      new ThreadPoolExecutor(
          0,
          Runtime.getRuntime().availableProcessors(),
          5,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          task -> Daemons.newThread("unibuf-transfer", task),
          (task, pool) -> ((Future<?>) task).cancel(false));

  private Crew() {}

  /** Runs worker 0 here. However it ends, no worker is still running when this returns. */
  static void run(int workers, IntConsumer task) {
    if (workers == 1) {
      task.accept(0);
      return;
    }
    Phaser running = new Phaser(1);
    List<Future<?>> others = new ArrayList<>();
    try {
      for (int i = 1; i < workers; i++) {
        int worker = i;
        others.add(THREADS.submit(() -> work(running, task, worker)));
      }
      task.accept(0);
      others.stream().filter(other -> !other.isCancelled()).forEach(Crew::join);
    } finally {
      others.forEach(other -> other.cancel(true));
      running.awaitAdvance(running.arriveAndDeregister());
    }
  }

  private static void work(Phaser running, IntConsumer task, int worker) {
    // Once the caller has left, the phaser is terminated and takes nobody on.
    if (running.register() >= 0) {
      try {
        task.accept(worker);
      } finally {
        running.arriveAndDeregister();
      }
    }
  }

  private static void join(Future<?> worker) {
    try {
      worker.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Waiter.interruption();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RuntimeException cause) {
        throw cause;
      }
      throw e.getCause() instanceof Error cause ? cause : new AssertionError(e);
    }
  }
}
