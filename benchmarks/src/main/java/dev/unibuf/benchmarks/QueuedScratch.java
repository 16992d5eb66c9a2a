package dev.unibuf.benchmarks;

import static dev.unibuf.benchmarks.Card.GPU;
import static dev.unibuf.benchmarks.Card.ONE_BLOCK;
import static dev.unibuf.benchmarks.Card.STREAM;
import static dev.unibuf.benchmarks.Card.UNZEROED;
import static dev.unibuf.benchmarks.Timed.median;

import dev.unibuf.DeviceMemory;
import dev.unibuf.Kernel;
import dev.unibuf.LaunchShape;
import java.util.Map;

/** Rounds of allocate, launch and close in stream order, all queued behind a kernel. */
final class QueuedScratch implements Trial {
  private static final int ROUNDS = 64;

  private final Kernel linger = Card.kernel("linger");
  private final Kernel increment = Card.kernel("increment");
  private final long bytes;
  private final long[] pairs = new long[ROUNDS << 10];
  private final long[] rounds = new long[pairs.length];

  QueuedScratch(long bytes) {
    this.bytes = bytes;
  }

  @Override
  public Map<String, Double> round(int millis) {
    int count = 0;
    long end = System.nanoTime() + millis * 1_000_000L;
    do {
      STREAM.launch(linger, LaunchShape.of(1, 1), 1);
      for (int i = 0; i < ROUNDS; i++) {
        timeRound(count++);
      }
      STREAM.synchronize();
    } while (System.nanoTime() < end && count < pairs.length);
    double held = (double) GPU.stats().device().peakBytes();
    return Map.of("nanos", median(pairs, count), "round", median(rounds, count), "bytes", held);
  }

  private void timeRound(int number) {
    long start = System.nanoTime();
    long launching;
    try (DeviceMemory x = STREAM.allocateDevice(bytes, UNZEROED)) {
      long allocated = System.nanoTime();
      STREAM.launch(increment, ONE_BLOCK, x, Samples.BLOCK);
      launching = System.nanoTime() - allocated;
    }
    rounds[number] = System.nanoTime() - start;
    pairs[number] = rounds[number] - launching;
  }
}
