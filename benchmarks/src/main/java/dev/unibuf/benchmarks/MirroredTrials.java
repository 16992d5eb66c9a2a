package dev.unibuf.benchmarks;

import static dev.unibuf.benchmarks.Card.GPU;
import static dev.unibuf.benchmarks.Card.STREAM;
import static dev.unibuf.benchmarks.Card.kernel;
import static dev.unibuf.benchmarks.Card.mirrored;
import static dev.unibuf.benchmarks.Samples.BLOCK;

import dev.unibuf.Gpu;
import dev.unibuf.HostRegion;
import dev.unibuf.HostView;
import dev.unibuf.Kernel;
import dev.unibuf.LaunchShape;
import dev.unibuf.MemoryStats;
import dev.unibuf.Region;
import dev.unibuf.Use;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The rows that show what mirrored memory moves, and when. None of them names a copy. */
final class MirroredTrials {
  private static final int CHANGED = 64 << 10;
  private static final int READ = 4 << 10;
  private static final int CHUNKS = 32;
  private static final int SCANNED = 48;

  private final float[] tile = new float[4096];
  private final int bytes;
  private final int count;
  private final LaunchShape shape;
  private float value;
  private long runs;

  /** Each allocation has this many bytes. */
  MirroredTrials(int bytes) {
    this.bytes = bytes;
    this.count = bytes / Float.BYTES;
    this.shape = LaunchShape.covering(count, BLOCK);
  }

  /** Changes a little of a vector, has a kernel pass over all of it, and reads less. */
  Trial sparse() {
    HostRegion x = mirrored(bytes);
    Kernel increment = kernel("increment");
    Runnable run =
        () -> {
          runs++;
          fill(x.slice(0, CHANGED), nextValue());
          STREAM.launch(increment, shape, x, count);
          check(x.slice(0, READ), value + 1);
        };
    run.run();
    Timed timed =
        new Timed(run, () -> Trial.require(x.getFloat(bytes - 4L) == runs, "the last element"));
    return millis -> {
      long before = runs;
      long movedBefore = moved();
      Map<String, Double> figures = timed.round(millis);
      return Map.of(
          "nanos",
          figures.getOrDefault("nanos", Double.NaN),
          "bytes",
          (moved() - movedBefore) / (double) (runs - before));
    };
  }

  /** Launches on each of many filled chunks, and then reads them all. */
  Trial chunks() {
    List<HostRegion> chunks =
        Stream.<HostRegion>generate(() -> mirrored(bytes)).limit(CHUNKS).toList();
    Kernel slowly = kernel("increment_slowly");
    long copyNanos = timeOfACopy();
    return new Timed(
        () -> {
          nextValue();
          chunks.forEach(chunk -> fill(chunk, value));
        },
        () -> {
          chunks.forEach(chunk -> STREAM.launch(slowly, shape, chunk, count, copyNanos));
          chunks.forEach(chunk -> check(chunk, value + 1));
        },
        () -> {});
  }

  /** Reads many allocations on the card, which has room for a third of them. */
  Trial scan() {
    Gpu gpu = Fixtures.keep(Gpu.builder().deviceBudget((long) SCANNED / 3 * bytes).open());
    Kernel probe = gpu.loadModule(Samples.kernels()).kernel("probe");
    List<HostRegion> all =
        Stream.<HostRegion>generate(() -> gpu.allocateMirrored(bytes)).limit(SCANNED).toList();
    HostRegion found = gpu.allocateMapped(2L * SCANNED * Float.BYTES);
    for (int i = 0; i < SCANNED; i++) {
      fill(all.get(i), i + 1f);
    }
    return new Timed(
        () -> {
          for (int i = 0; i < SCANNED; i++) {
            gpu.stream()
                .launch(probe, shape, Use.read(all.get(i)), count, i + 1f, found.slice(8L * i, 8));
          }
          gpu.stream().synchronize();
        },
        () -> {
          for (int i = 0; i < SCANNED; i++) {
            Trial.require(
                found.getFloat(8L * i) == i + 1 && found.getFloat(8L * i + 4) == 0, "a scan");
          }
          fill(found, 0);
        });
  }

  private long timeOfACopy() {
    Region source = Card.mapped(bytes);
    Region target = Card.device(bytes);
    long least = Long.MAX_VALUE;
    for (int round = 0; round < 5; round++) {
      long start = System.nanoTime();
      for (int i = 0; i < CHUNKS; i++) {
        STREAM.copy(source, target);
      }
      STREAM.synchronize();
      least = Math.min(least, (System.nanoTime() - start) / CHUNKS);
    }
    return least;
  }

  private float nextValue() {
    value = (value + 2) % 1024;
    return value;
  }

  private static long moved() {
    MemoryStats.Mirrored stats = GPU.stats().mirrored();
    return stats.bytesToDevice() + stats.bytesToHost();
  }

  private void fill(HostRegion region, float with) {
    try (HostView view = region.overwrite()) {
      RoundTrip.fill(view.floats(), tile, with);
    }
  }

  private static void check(HostRegion region, float expected) {
    try (HostView view = region.read()) {
      RoundTrip.check(view.floats(), Samples.FLOATS_PER_PAGE, expected);
    }
  }
}
