package dev.unibuf.benchmarks;

import java.util.Arrays;
import java.util.Map;

/**
 * A trial whose operation is long enough to be timed singly, just as the C worker does. What comes
 * before each, to {@code prepare} it, is not timed.
 */
record Timed(Runnable prepare, Runnable operation, Runnable check) implements Trial {
  private static final long[] TIMES = new long[1 << 17];

  Timed(Runnable operation, Runnable check) {
    this(() -> {}, operation, check);
  }

  @Override
  public Map<String, Double> round(int millis) {
    int count = 0;
    long end = System.nanoTime() + millis * 1_000_000L;
    do {
      TIMES[count++] = timeOnce();
    } while (System.nanoTime() < end && count < TIMES.length);
    check.run();
    return Map.of("nanos", median(TIMES, count));
  }

  static double median(long[] values, int count) {
    Arrays.sort(values, 0, count);
    return (double) values[(count - 1) / 2];
  }

  private long timeOnce() {
    prepare.run();
    long start = System.nanoTime();
    operation.run();
    return System.nanoTime() - start;
  }
}
