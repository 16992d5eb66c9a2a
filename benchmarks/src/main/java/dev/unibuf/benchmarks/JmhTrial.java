package dev.unibuf.benchmarks;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * A JMH benchmark, one iteration to a round. The worker is its fork: were JMH to fork, the
 * iterations could not alternate with the baseline's.
 */
final class JmhTrial implements Trial {
  private final String method;
  private final int size;
  private final int threads;

  /**
   * Takes a method of {@link SmallCosts}, and perhaps a count of threads, as in {@code cycle*8}.
   */
  JmhTrial(String name, int size) {
    String[] parts = name.split("\\*", -1);
    this.method = parts[0];
    this.threads = parts.length > 1 ? Integer.parseInt(parts[1]) : 1;
    this.size = size;
    // A view must be closed by the thread that opened it, and JMH's threads end with each round.
    switch (method) {
      case "cycleAmongAllocations" -> Crowds.allocations(size);
      case "viewAmongSlices" -> Crowds.slices(size);
      default -> {}
    }
  }

  @Override
  public Map<String, Double> round(int millis) throws RunnerException {
    Runner runner =
        new Runner(
            new OptionsBuilder()
                .include("SmallCosts\\." + method + "$")
                .param("size", Integer.toString(size))
                .threads(threads)
                .forks(0)
                .warmupIterations(0)
                .measurementIterations(1)
                .measurementTime(TimeValue.milliseconds(millis))
                .mode(Mode.Throughput)
                .timeUnit(TimeUnit.NANOSECONDS)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
    return Map.of("nanos", 1 / runner.runSingle().getPrimaryResult().getScore());
  }
}
