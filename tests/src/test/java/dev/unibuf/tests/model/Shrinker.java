package dev.unibuf.tests.model;

import java.time.Duration;
import java.util.ArrayList;
import java.util.function.Predicate;

/** Cuts a failing program down, and tells how to run it again. */
final class Shrinker {
  private static final Duration LONGEST = Duration.ofSeconds(30);

  /** A missing wait shows only under some schedules. */
  private static final int TRIES = 2;

  private Shrinker() {}

  /** Drops runs of steps, ever shorter ones, for as long as the program still {@code fails}. */
  static Program shrink(Program failing, Predicate<Program> fails) {
    long deadline = System.nanoTime() + LONGEST.toNanos();
    Program best = failing;
    for (int before = Integer.MAX_VALUE; best.steps().size() < before; ) {
      before = best.steps().size();
      for (int run = before / 2; run > 0; run /= 2) {
        for (int from = best.steps().size() - run; from >= 0; from -= run) {
          Program shorter = best.without(from, from + run);
          if (System.nanoTime() - deadline < 0
              && !shorter.steps().isEmpty()
              && fails.test(shorter)) {
            best = shorter;
          }
        }
      }
    }
    return best;
  }

  static AssertionError report(Program failing, Throwable first) {
    System.err.printf("shrinking program %s, which failed: %s%n", failing, first);
    Program shortest = shrink(failing, program -> failure(program) != null);
    AssertionError again = failure(shortest);
    String calls = again == null ? "It did not fail again." : again.getMessage();
    return new AssertionError(
        "program %s failed: %s%nShrunk to %d steps:%n%s%nReplay: scripts/model-test --replay %s"
            .formatted(failing, first, shortest.steps().size(), calls, shortest),
        first);
  }

  /** Runs a program on a new {@code Gpu}, and returns its calls and how it failed, or null. */
  static AssertionError failure(Program program) {
    for (int i = 0; i < TRIES; i++) {
      var transcript = new ArrayList<String>();
      try (Rig rig = new Rig(program.seed())) {
        World world = new World(rig);
        world.transcript = transcript;
        program.run(world);
        Program.checkNothingLeaked(rig);
      } catch (RuntimeException | AssertionError e) {
        return new AssertionError("  " + String.join("\n  ", transcript) + "\n" + e, e);
      }
    }
    return null;
  }
}
