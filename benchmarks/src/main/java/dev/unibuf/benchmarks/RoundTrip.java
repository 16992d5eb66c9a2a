package dev.unibuf.benchmarks;

import java.nio.FloatBuffer;
import java.util.function.Consumer;

/** The host fills a vector, a kernel adds 1 to it, and the host reads from each page. */
abstract class RoundTrip {
  private float value;

  abstract void write(Consumer<FloatBuffer> writer);

  abstract void update();

  /** Lends the vector once the update is done. */
  abstract void read(Consumer<FloatBuffer> reader);

  final Trial trial() {
    return new Timed(this::run, () -> read(result -> check(result, 1)));
  }

  private void run() {
    value = (value + 2) % 1024;
    write(input -> Samples.fill(input, value));
    update();
    read(result -> check(result, Samples.FLOATS_PER_PAGE));
  }

  private void check(FloatBuffer result, int stride) {
    for (int i = 0; i < result.limit(); i += stride) {
      Trial.require(result.get(i) == value + 1, "round trip");
    }
  }
}
