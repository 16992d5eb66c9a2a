package dev.unibuf.tests.parity;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.LaunchShape;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The kernels of {@code blocks.cu}: shared memory and barriers. */
class BlockKernelsTest extends KernelSuite {
  @BeforeEach
  void compileKernels() {
    compile(resource("blocks.cu"));
  }

  @Test
  void aTiledProductOfMatrices() {
    float[] a = randomFloats(19 * 21);
    float[] b = randomFloats(21 * 13);
    float[] c = new float[19 * 13];
    run("multiply", LaunchShape.grid(2, 3, 1).withBlock(8, 8, 1), a, b, written(c), 19, 21, 13);
    assertClose(c, 1e-5, i -> sum(21, k -> a[i / 13 * 21 + k] * b[k * 13 + i % 13]));
  }

  @Test
  void aTransposeOfShorts() {
    short[] in = new short[11 * 30];
    short[] expected = new short[in.length];
    for (int i = 0; i < in.length; i++) {
      in[i] = (short) random.nextInt();
      expected[i % 30 * 11 + i / 30] = in[i];
    }
    short[] out = new short[in.length];
    run("transpose", LaunchShape.grid(4, 2, 1).withBlock(8, 8, 1), in, written(out), 11, 30);
    assertThat(out).isEqualTo(expected);
  }

  @Test
  void eachBlocksMaximumInDynamicSharedMemory() {
    double[] values = random.doubles(1000).toArray();
    int[] indices = new int[8];
    LaunchShape shape = LaunchShape.of(8, 128).withSharedMemory(128 * 12);
    run("findMaxima", shape, values, values.length, written(indices));
    for (int block = 0; block < indices.length; block++) {
      IntStream own = IntStream.range(128 * block, Math.min(128 * (block + 1), values.length));
      assertThat(own.boxed().max(Comparator.comparingDouble(i -> values[i])))
          .contains(indices[block]);
    }
  }

  @Test
  void prefixSumsByTheLargestBlock() {
    long[] values = random.longs(2048, -1L << 40, 1L << 40).toArray();
    long[] expected = values.clone();
    Arrays.parallelPrefix(expected, Long::sum);
    run("sumPrefixes", LaunchShape.of(1, 1024).withSharedMemory(2048 * 8), written(values));
    assertThat(values).isEqualTo(expected);
  }

  @Test
  void aBitonicSort() {
    int[] keys = randomInts(256, -100, 100);
    int[] expected = IntStream.of(keys).sorted().toArray();
    run("sortBitonic", LaunchShape.of(1, 256), written(keys));
    assertThat(keys).isEqualTo(expected);
  }

  @Test
  void aConvolutionWithConstantTaps() {
    double[] taps = {1, -2, 3, 5, 0.5};
    float[] in = randomFloats(150);
    float[] out = new float[in.length];
    run("convolve", LaunchShape.covering(150, 64), in, written(out), 150);
    assertClose(out, 1e-5, i -> sum(5, k -> taps[k] * in[Math.max(0, Math.min(i + k - 2, 149))]));
  }

  @Test
  void aStencilInThreeDimensions() {
    int[] before = randomInts(24 * 30, 0, 1000);
    int[] cells = before.clone();
    run("addNeighbours", LaunchShape.grid(2, 3, 4).withBlock(5, 3, 2), written(cells));
    IntStream expected =
        IntStream.range(0, cells.length)
            .map(i -> before[next(i, 1, 5)] + before[next(i, 5, 15)] + before[next(i, 15, 30)]);
    assertThat(cells).isEqualTo(expected.toArray());
  }

  private static int next(int index, int step, int period) {
    return index / period * period + (index + step) % period;
  }

  @Test
  void aLoopThatBarriersCountAndEnd() {
    int[] starts = IntStream.rangeClosed(1, 70).toArray();
    int[] expected = new int[200];
    for (int start : starts) {
      for (int value = start, round = 0; value != 1; round++) {
        expected[round]++;
        value = value % 2 == 1 ? 3 * value + 1 : value / 2;
      }
    }
    int[] rounds = new int[starts.length];
    int[] stillGoing = new int[expected.length];
    run("countRounds", LaunchShape.of(1, 70), starts, written(rounds), written(stillGoing));
    assertThat(stillGoing).isEqualTo(expected);
    assertThat(rounds).containsOnly((int) IntStream.of(expected).filter(it -> it > 0).count());
  }

  @Test
  void aWavefrontThroughGlobalMemory() {
    byte[] down = "every byte has either readers or one writer".getBytes(US_ASCII);
    byte[] across = "the host and each stream take turns".getBytes(US_ASCII);
    int columns = across.length + 1;
    int[] expected = new int[(down.length + 1) * columns];
    for (int i = 0; i < expected.length; i++) {
      int row = i / columns;
      int column = i % columns;
      if (row == 0 || column == 0) {
        expected[i] = row + column;
      } else {
        int replaced = expected[i - columns - 1] + (down[row - 1] == across[column - 1] ? 0 : 1);
        expected[i] = Math.min(replaced, Math.min(expected[i - 1], expected[i - columns]) + 1);
      }
    }
    int[] table = new int[expected.length];
    run("editDistance", LaunchShape.of(1, down.length + 1), down, across, columns, written(table));
    assertThat(table).isEqualTo(expected);
  }

  @Test
  void aFourierTransform() {
    float[] signal = randomFloats(2 * 64);
    float[] bins = signal.clone();
    run("fourier", LaunchShape.of(1, 64).withSharedMemory(64 * 8), written(bins));
    assertClose(
        bins,
        1e-4,
        i ->
            sum(
                64,
                k -> {
                  // An imaginary part is the real part of what is turned back by a quarter.
                  double angle = Math.PI * ((i >> 1) * k / 32.0 + (i & 1) / 2.0);
                  return signal[2 * k] * Math.cos(angle) + signal[2 * k + 1] * Math.sin(angle);
                }));
  }

  @Test
  void gravityBetweenVectors() {
    float[] bodies = randomFloats(4 * 96);
    float[] pulls = new float[3 * 96];
    run("attract", LaunchShape.of(3, 32), bodies, written(pulls));
    assertClose(pulls, 1e-4, i -> sum(96, other -> pull(bodies, i / 3, other, i % 3)));
  }

  private static double pull(float[] bodies, int self, int other, int axis) {
    float[] to = floats(3, k -> bodies[4 * other + k] - bodies[4 * self + k]);
    return to[axis] * bodies[4 * other + 3] / Math.pow(sum(3, k -> to[k] * to[k]) + 0.25, 1.5);
  }
}
