package dev.unibuf.tests.parity;

import static dev.unibuf.tests.parity.Precision.BFLOAT16;
import static dev.unibuf.tests.parity.Precision.HALF;
import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.LaunchShape;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The kernels of {@code warps.cu}: shuffles, votes, cooperative groups and 16-bit floats. */
class WarpKernelsTest extends KernelSuite {
  @BeforeEach
  void compileKernels() {
    compile(resource("warps.cu"));
  }

  private static int[] sumsOfEach(int size, int[] values) {
    return IntStream.range(0, values.length / size)
        .map(i -> Arrays.stream(values, i * size, (i + 1) * size).sum())
        .toArray();
  }

  @Test
  void aSoftmaxOfEachRow() {
    float[] in = floats(6 * 50, i -> random.nextDouble(95, 100));
    float[] out = new float[in.length];
    run("softmax", LaunchShape.grid(2, 1, 1).withBlock(32, 3, 1), in, written(out), 50);
    assertClose(out, 1e-6, i -> Math.exp(in[i]) / sum(50, k -> Math.exp(in[i / 50 * 50 + k])));
  }

  @Test
  void aSparseProductByPartsOfWarps() {
    int rows = 21;
    int[] starts = IntStream.rangeClosed(0, rows).map(row -> row * row / 2).toArray();
    int[] columns = randomInts(starts[rows], 0, 40);
    int[] entries = randomInts(starts[rows], -99, 100);
    int[] x = randomInts(40, -99, 100);
    int[] y = new int[rows];
    run(
        "multiplySparse",
        LaunchShape.covering(8L * rows, 64),
        rows,
        starts,
        columns,
        entries,
        x,
        written(y));
    for (int row = 0; row < rows; row++) {
      IntStream own = IntStream.range(starts[row], starts[row + 1]);
      assertThat(y[row]).isEqualTo(own.map(i -> entries[i] * x[columns[i]]).sum());
    }
  }

  @Test
  void aFilterThatKeepsTheOrder() {
    int[] values = randomInts(320, -50, 50);
    int[] expected = IntStream.of(values).filter(value -> value > 0).toArray();
    int[] kept = new int[expected.length];
    run("keepPositive", LaunchShape.of(1, 320), values, written(kept));
    assertThat(kept).isEqualTo(expected);
  }

  @Test
  void aSumThatOnlySyncwarpOrders() {
    int[] values = randomInts(96, 0, 1000);
    int[] sums = new int[3];
    run("sumInSharedMemory", LaunchShape.of(1, 96), values, written(sums));
    assertThat(sums).isEqualTo(sumsOfEach(32, values));
  }

  @Test
  void countsByTheLanesThatAreActive() {
    int[] labels = randomInts(3 * 75, -2, 5);
    int[] expected = new int[5];
    IntStream.of(labels).filter(label -> label >= 0).forEach(label -> expected[label]++);
    int[] counts = new int[5];
    run("countLabels", LaunchShape.of(3, 75), labels, written(counts));
    assertThat(counts).isEqualTo(expected);
  }

  @Test
  void oneFunctionForABlockAndItsTiles() {
    int[] values = randomInts(64, 0, 1000);
    int[] sums = new int[5];
    run("sumByGroups", LaunchShape.of(1, 1).withBlock(8, 4, 2), values, written(sums));
    assertThat(sums).startsWith(sumsOfEach(16, values)).endsWith(sumsOfEach(64, values));
  }

  @Test
  void aListThatCoalescedGroupsAppendTo() {
    int[] values = randomInts(4 * 48, 0, 1000);
    int[] expected =
        IntStream.of(values)
            .flatMap(value -> IntStream.range(0, value & 3).map(i -> value))
            .toArray();
    int[] length = {0};
    int[] list = new int[expected.length];
    run("repeat", LaunchShape.of(4, 48), values, written(length), written(list));
    assertThat(length).containsExactly(expected.length);
    assertThat(list).containsExactlyInAnyOrder(expected);
  }

  @Test
  void aLayerNormOfBfloat16() {
    float[] in = floats(4 * 70, i -> BFLOAT16.round(random.nextDouble(-3, 5)));
    short[] rows = new short[in.length];
    for (int i = 0; i < in.length; i++) {
      rows[i] = (short) (Float.floatToIntBits(in[i]) >> 16);
    }
    run("normalize", LaunchShape.of(1, 128), written(rows), 70);
    float[] means = floats(4, row -> sum(70, k -> in[70 * row + k]) / 70);
    float[] variances =
        floats(4, row -> sum(70, k -> Math.pow(in[70 * row + k] - means[row], 2)) / 70);
    assertClose(
        floats(rows.length, i -> BFLOAT16.decode(rows[i])),
        1e-2,
        i -> (in[i] - means[i / 70]) / Math.sqrt(variances[i / 70]));
  }

  /** The sums are of small whole numbers, and so exact in any order. */
  @Test
  void aDotProductOfPairsOfHalves() {
    float[] a = floats(2 * 128, i -> random.nextInt(-3, 4));
    float[] b = floats(2 * 128, i -> random.nextInt(-3, 4));
    short[] sums = new short[2];
    run("dotHalves", LaunchShape.of(2, 64), a, b, written(sums));
    assertClose(
        floats(2, i -> HALF.decode(sums[i])), 0, i -> sum(128, k -> a[2 * k + i] * b[2 * k + i]));
  }
}
