package dev.unibuf.benchmarks;

import static dev.unibuf.benchmarks.Card.GPU;
import static dev.unibuf.benchmarks.Card.STREAM;
import static dev.unibuf.benchmarks.Card.UNZEROED;

import dev.unibuf.Gpu;
import dev.unibuf.Kernel;
import dev.unibuf.LaunchShape;
import dev.unibuf.Memory;
import dev.unibuf.Use;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.function.LongFunction;

/**
 * Allocating beside many idle or busy blocks. Two sizes take turns, so that no request is met by
 * the last block of its own class, and each searches the pool.
 */
final class CrowdedPools {
  private static final int SIZE = 64 << 10;
  private static final int RESERVE = 192 << 20;

  /** Time for a round to close its blocks before the measuring starts. */
  private static final int SET_UP_MILLIS = 60;

  private CrowdedPools() {}

  /** The holes are of 512 to 1,536 bytes, each between two open allocations. */
  static Trial amongHoles(int count) {
    Gpu gpu = Fixtures.keep(Gpu.builder().pinnedReserve(RESERVE).open());
    Memory[] gaps = new Memory[count];
    for (int i = 0; i < count; i++) {
      gaps[i] = gpu.allocateMapped(512L * (1 + i % 3), UNZEROED);
      Fixtures.keep(gpu.allocateMapped(512, UNZEROED));
    }
    Arrays.stream(gaps).forEach(Memory::close);
    return new Timed(
        inTurns(bytes -> gpu.allocateMapped(bytes, UNZEROED)),
        () -> Trial.require(gpu.stats().pinned().peakBytes() == RESERVE, "no growth"));
  }

  /** The driver queues only some thousand operations, so one loan stands for all blocks' work. */
  static Trial amongBlocksInFlight(int count) {
    Kernel linger = Card.kernel("linger");
    Runnable allocate = inTurns(bytes -> GPU.allocateDevice(bytes, UNZEROED));
    Trial timed = new Timed(allocate, () -> {});
    Memory[] crowd = new Memory[count];
    return millis -> {
      allocate.run();
      allocate.run();
      Arrays.setAll(crowd, i -> GPU.allocateDevice(256, UNZEROED));
      Use[] uses = Arrays.stream(crowd).map(Use::write).toArray(Use[]::new);
      STREAM.launch(linger, LaunchShape.of(1, 1), SET_UP_MILLIS + millis);
      STREAM.lend(Arrays.asList(uses), loan -> {});
      Arrays.stream(crowd).forEach(Memory::close);
      Map<String, Double> figures = timed.round(millis);
      // A warm-up round is longer, and may be too slow to keep its work in flight.
      Trial.require(millis > SET_UP_MILLIS || !STREAM.synchronize(Duration.ZERO), "work in flight");
      STREAM.synchronize();
      return figures;
    };
  }

  private static Runnable inTurns(LongFunction<Memory> allocate) {
    int[] turn = {0};
    return () -> allocate.apply((long) SIZE << (turn[0] ^= 1)).close();
  }
}
