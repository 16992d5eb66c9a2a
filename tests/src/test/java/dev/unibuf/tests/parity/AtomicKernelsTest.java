package dev.unibuf.tests.parity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.unibuf.LaunchShape;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The kernels of {@code atomics.cu}: atomics, fences and locks. */
class AtomicKernelsTest extends KernelSuite {
  @BeforeEach
  void compileKernels() {
    compile(resource("atomics.cu"));
  }

  @Test
  void aHistogramByWayOfSharedMemory() {
    byte[] bytes = randomBytes(4 * 1500);
    int[] expected = new int[256];
    for (byte value : bytes) {
      expected[value & 255]++;
    }
    int[] bins = new int[256];
    run("histogram", LaunchShape.of(3, 96), bytes, 1500, written(bins));
    assertThat(bins).isEqualTo(expected);
  }

  @Test
  void aHashSet() {
    long[] keys = random.longs(512, 1, 300).map(key -> key << 35).toArray();
    long[] slots = new long[331];
    run("insert", LaunchShape.of(4, 128), keys, written(slots), slots.length);
    assertThat(LongStream.of(slots).filter(key -> key != 0).toArray())
        .containsExactlyInAnyOrder(LongStream.of(keys).distinct().toArray());
  }

  @Test
  void aSumThatTheLastBlockEnds() {
    for (int blocks : new int[] {7, 3}) {
      double[] values = random.doubles(blocks * 64L).toArray();
      double[] total = {0};
      run(
          "sumInOneLaunch",
          LaunchShape.of(blocks, 64),
          values,
          written(new double[blocks]),
          written(total));
      assertThat(total[0]).isCloseTo(DoubleStream.of(values).sum(), within(1e-10));
    }
  }

  @Test
  void sumsUnderALock() {
    int[] values = randomInts(3 * 40, -100, 100);
    int[] sums = new int[2];
    run("sumUnderLock", LaunchShape.of(3, 40), values, written(new int[1]), written(sums));
    assertThat(sums)
        .containsExactly(IntStream.of(values).sum(), IntStream.of(values).map(x -> x * x).sum());
  }

  @Test
  void anAtomicOfTheSourcesOwn() {
    float[] values = randomFloats(256);
    int[] labels = randomInts(256, 0, 5);
    float[] maxima = floats(5, i -> -1);
    float[] expected = maxima.clone();
    for (int i = 0; i < values.length; i++) {
      expected[labels[i]] = Math.max(expected[labels[i]], values[i]);
    }
    run("maximizeByLabel", LaunchShape.of(4, 64), values, labels, written(maxima));
    assertThat(maxima).isEqualTo(expected);
  }

  @Test
  void shortestPathsRoundByRound() {
    int[] edges = randomInts(3 * 192, 0, 50);
    int[] distances = new int[50];
    Arrays.fill(distances, 1, 50, 1_000_000);
    byte[] changed = {1};
    while (changed[0] == 1) {
      int[] before = distances.clone();
      int[] expected = distances.clone();
      for (int i = 0; i < edges.length; i += 3) {
        expected[edges[i + 1]] = Math.min(expected[edges[i + 1]], before[edges[i]] + edges[i + 2]);
      }
      changed[0] = 0;
      run("relax", LaunchShape.of(3, 64), edges, before, written(distances), written(changed));
      assertThat(distances).isEqualTo(expected);
      assertThat(changed[0] == 0).isEqualTo(Arrays.equals(before, expected));
    }
  }
}
