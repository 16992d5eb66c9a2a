package dev.unibuf.benchmarks;

import static dev.unibuf.benchmarks.Card.UNZEROED;

import dev.unibuf.AllocationOptions;
import dev.unibuf.Gpu;
import dev.unibuf.Memory;
import dev.unibuf.MemoryStats;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Buffers of 64 KiB to 64 MiB, log-uniform, each closed when the eighth after it is wanted. */
final class VariedSizes {
  private static final int BUFFERS = 1000;
  private static final int LIVE = 8;
  private static final long MODULUS = (1L << 31) - 1;
  private static final long BUDGET = 512 << 20;

  /** Less than the budget, so that the pool could call the driver. */
  private static final long RESERVE = 448 << 20;

  interface Allocator {
    Memory allocate(Gpu gpu, long bytes, AllocationOptions options);
  }

  private final Allocator allocator;
  private final @Nullable Memory[] live = new Memory[LIVE];
  private final long[] times = new long[BUFFERS];
  private long state = 1;

  /** Has the JVM compile the calls first. A cold pool is measured, and not a cold JVM. */
  VariedSizes(Allocator allocator) {
    this.allocator = allocator;
    for (int gpus = 0; gpus < 3; gpus++) {
      try (Gpu gpu = Gpu.open()) {
        for (int i = 0; i < 100; i++) {
          meanNanos(gpu, draw());
        }
        closeAll();
      }
    }
    state = 1;
  }

  /** Each round has a new pool and new sizes. */
  Trial fromCold(Function<MemoryStats, MemoryStats.Usage> budget) {
    return millis -> {
      long[] first = draw();
      try (Gpu gpu = Gpu.open()) {
        double cold = meanNanos(gpu, first);
        double held = (double) budget.apply(gpu.stats()).peakBytes() / (double) mostAsked(first);
        double next = meanNanos(gpu, draw());
        closeAll();
        return Map.of("cold", cold, "held", held, "nanos", next);
      }
    };
  }

  Trial inReserve() {
    Gpu gpu = Fixtures.keep(Gpu.builder().pinnedBudget(BUDGET).pinnedReserve(RESERVE).open());
    return millis -> {
      double mean = meanNanos(gpu, draw());
      closeAll();
      Arrays.sort(times);
      double taken = (double) (gpu.stats().pinned().peakBytes() - RESERVE);
      return Map.of("nanos", mean, "p99", (double) times[BUFFERS * 99 / 100], "bytes", taken);
    };
  }

  /** The same sizes as {@code baselines/pytorch.py}. */
  private long[] draw() {
    return LongStream.generate(() -> state = state * 48271 % MODULUS)
        .limit(BUFFERS)
        .map(random -> (long) (65536 * Math.pow(1024, (double) random / MODULUS)))
        .toArray();
  }

  private static long mostAsked(long[] sizes) {
    return IntStream.rangeClosed(LIVE, BUFFERS)
        .mapToLong(end -> Arrays.stream(sizes, end - LIVE, end).sum())
        .max()
        .orElseThrow();
  }

  private double meanNanos(Gpu gpu, long[] sizes) {
    long start = System.nanoTime();
    long last = start;
    for (int i = 0; i < BUFFERS; i++) {
      replace(gpu, i % LIVE, sizes[i]);
      long now = System.nanoTime();
      times[i] = now - last;
      last = now;
    }
    return (double) (last - start) / BUFFERS;
  }

  private void replace(Gpu gpu, int slot, long size) {
    close(slot);
    live[slot] = allocator.allocate(gpu, size, UNZEROED);
  }

  private void close(int slot) {
    Memory old = live[slot];
    if (old != null) {
      old.close();
      live[slot] = null;
    }
  }

  private void closeAll() {
    IntStream.range(0, LIVE).forEach(this::close);
  }
}
