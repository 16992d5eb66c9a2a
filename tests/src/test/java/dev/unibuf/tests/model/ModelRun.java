package dev.unibuf.tests.model;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/** Runs programs of consecutive seeds, on some threads, until enough operations are done. */
public final class ModelRun {
  private static final String USAGE =
      "usage: scripts/model-test [OPERATIONS [FIRST_SEED [THREADS]]] | --replay PROGRAM";
  private static final int PROGRAMS_PER_REAL_GPU = 16;
  private static final int REPORTS = 10;

  private final long operations;
  private final long seedStep;
  private final AtomicLong nextSeed;
  private final Tally total = new Tally();
  private LongConsumer progress = done -> {};
  private Program failing;
  private Throwable failure;

  /** With a {@code seedStep} of 2, the simulator is the same card for every program. */
  ModelRun(long operations, long firstSeed, long seedStep) {
    this.operations = operations;
    this.seedStep = seedStep;
    this.nextSeed = new AtomicLong(firstSeed);
  }

  /** Runs the model test long, or replays one program. */
  public static void main(String[] arguments) throws InterruptedException {
    if (arguments.length == 2 && arguments[0].equals("--replay")) {
      AssertionError failure = Shrinker.failure(Program.parse(arguments[1]));
      if (failure != null) {
        throw failure;
      }
      System.out.println("the program passes");
      return;
    }
    if (arguments.length > 3
        || !List.of(arguments).stream().allMatch(a -> a.matches("\\d{1,15}"))) {
      System.err.println(USAGE);
      System.exit(2);
    }
    long operations = number(arguments, 0, 1_000_000);
    long seed = number(arguments, 1, System.currentTimeMillis());
    int threads = (int) Math.max(1, number(arguments, 2, 1));
    try (Rig first = new Rig(seed)) {
      System.out.printf("%s, %d thread(s), from seed %d%n", first.gpu, threads, seed);
      ModelRun run = new ModelRun(operations, seed, 1);
      long start = System.nanoTime();
      run.progress =
          done -> System.out.printf("%,d after %.0f s%n", done, (System.nanoTime() - start) / 1e9);
      Tally tally = run.run(threads);
      System.out.println(tally.counts());
      System.out.printf(
          "%,d operations in %,d programs agree with the model%n",
          tally.operations, run.nextSeed.get() - seed);
    }
  }

  /** Runs one program on a {@code Gpu} of its own, and returns how many operations it made. */
  public static long runProgram(long seed) {
    Program program = Program.of(seed);
    try (Rig rig = new Rig(seed)) {
      World world = new World(rig);
      program.run(world);
      Program.checkNothingLeaked(rig);
      return world.tally.operations;
    } catch (RuntimeException | AssertionError e) {
      throw Shrinker.report(program, e);
    }
  }

  private static long number(String[] arguments, int index, long otherwise) {
    return index < arguments.length ? Long.parseLong(arguments[index]) : otherwise;
  }

  /** Returns what was done, or throws the first failure, shrunk. */
  Tally run(int threads) throws InterruptedException {
    List<Thread> workers = new ArrayList<>();
    while (workers.size() < threads) {
      Thread worker = new Thread(this::work, "model-" + workers.size());
      worker.setDaemon(true);
      worker.start();
      workers.add(worker);
    }
    for (Thread worker : workers) {
      worker.join();
    }
    if (failure != null) {
      throw Shrinker.report(failing, failure);
    }
    return total;
  }

  private void work() {
    while (isWanted()) {
      Program program = Program.of(nextSeed.getAndAdd(seedStep));
      try (Rig rig = new Rig(program.seed())) {
        runOn(rig, program);
        for (int i = 1; !rig.isSimulated() && i < PROGRAMS_PER_REAL_GPU && isWanted(); i++) {
          program = Program.of(nextSeed.getAndAdd(seedStep));
          runOn(rig, program);
        }
        Program.checkNothingLeaked(rig);
      } catch (RuntimeException | Error e) {
        fail(program, e);
      }
    }
  }

  private void runOn(Rig rig, Program program) {
    World world = new World(rig);
    program.run(world);
    add(world.tally);
  }

  private synchronized void add(Tally tally) {
    long before = total.operations;
    total.add(tally);
    if (before * REPORTS / operations < total.operations * REPORTS / operations) {
      progress.accept(total.operations);
    }
  }

  private synchronized boolean isWanted() {
    return failure == null && total.operations < operations;
  }

  private synchronized void fail(Program program, Throwable cause) {
    if (failure == null) {
      failing = program;
      failure = cause;
    }
  }
}
