package dev.unibuf.benchmarks;

import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * The host fills a vector, each pass of a kernel adds 1 to it, and the host reads from each page.
 */
abstract class RoundTrip {
  private final float[] tile = new float[4096];
  private final int passes;
  private float value;

  RoundTrip(int passes) {
    this.passes = passes;
  }

  abstract void write(Consumer<FloatBuffer> writer);

  abstract void update();

  /** Lends the vector once the update is done. */
  abstract void read(Consumer<FloatBuffer> reader);

  final Trial trial() {
    return new Timed(this::run, () -> read(result -> check(result, 1, value + passes)));
  }

  private void run() {
    value = (value + 2) % 1024;
    write(input -> fill(input, tile, value));
    update();
    read(result -> check(result, Samples.FLOATS_PER_PAGE, value + passes));
  }

  /** The JIT vectorises a loop over an array, as a C compiler does, but not one over a buffer. */
  static void fill(FloatBuffer input, float[] tile, float value) {
    int count = input.limit();
    Arrays.fill(tile, 0, Math.min(tile.length, count), value);
    for (int at = 0; at < count; at += tile.length) {
      input.put(at, tile, 0, Math.min(tile.length, count - at));
    }
  }

  static void check(FloatBuffer result, int stride, float expected) {
    for (int i = 0; i < result.limit(); i += stride) {
      Trial.require(result.get(i) == expected, "round trip");
    }
  }
}
