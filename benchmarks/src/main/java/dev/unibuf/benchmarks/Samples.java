package dev.unibuf.benchmarks;

import java.nio.file.Path;

/** The inputs that every contender gets. */
final class Samples {
  /** Threads in a block, and the length of the smallest kernels' vectors. */
  static final int BLOCK = 256;

  static final int FLOATS_PER_PAGE = 1024;

  private Samples() {}

  /** Returns {@code baselines/kernels.cu}, compiled for this card. */
  static Path kernels() {
    return Path.of(System.getProperty("benchmarks.kernels"));
  }

  static int blocks(int threads) {
    return (threads + BLOCK - 1) / BLOCK;
  }

  /** Returns a value that looks random, since a card computes faster on zeroes. */
  static float at(int index) {
    return ((index * 0x9E3779B1) >>> 16) / 65536f - 0.5f;
  }

  static float[] array(int count) {
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = at(i);
    }
    return values;
  }
}
