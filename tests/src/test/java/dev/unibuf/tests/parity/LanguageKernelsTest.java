package dev.unibuf.tests.parity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.LaunchShape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The kernels of {@code language.cu}: templates, structs, globals, headers and the heap. */
class LanguageKernelsTest extends KernelSuite {
  @TempDir static Path headers;

  @BeforeEach
  void compileKernels() throws IOException {
    Files.writeString(headers.resolve("checksum.h"), resource("checksum.h"));
    compile(resource("language.cu"), "-I" + headers, "-DPOLYNOMIAL=0xedb88320");
  }

  @Test
  void aChecksumFromAHeaderAndADefinition() {
    byte[] rows = randomBytes(20 * 33);
    int[] sums = new int[20];
    run("checksum", LaunchShape.of(1, 20), rows, 33, written(sums));
    for (int row = 0; row < sums.length; row++) {
      CRC32 expected = new CRC32();
      expected.update(rows, row * 33, 33);
      assertThat(sums[row]).isEqualTo((int) expected.getValue());
    }
  }

  @Test
  void twoInstancesOfATemplate() {
    float[] x = randomFloats(4 * 25);
    float[] y = floats(x.length, i -> i % 3);
    run("axpy<float, 4>", LaunchShape.of(1, 25), 1.5f, x, written(y));
    assertClose(y, 1e-6, i -> 1.5 * x[i] + i % 3);

    long[] sums = {1, 2, 3, 4};
    run(
        "axpy<long long, 2>",
        LaunchShape.of(1, 2),
        1L << 40,
        new long[] {1, 0, -1, 2},
        written(sums));
    assertThat(sums).containsExactly((1L << 40) + 1, 2, (-1L << 40) + 3, (2L << 40) + 4);
  }

  @Test
  void aStructByValue() {
    ByteBuffer view = ByteBuffer.allocate(24).order(ByteOrder.nativeOrder());
    view.putInt(0, -8192).putInt(4, -4096).putShort(8, (short) 300).putLong(16, 50);
    int[] times = new int[20 * 40];
    run("escapeTimes", LaunchShape.of(20, 40), byValue(view.array()), written(times));
    IntStream expected =
        IntStream.range(0, times.length)
            .map(i -> escapeTime(i % 40 * 300 - 8192, i / 40 * 300 - 4096));
    assertThat(times).isEqualTo(expected.toArray());
  }

  private static int escapeTime(int startX, int startY) {
    int time = 0;
    for (int x = startX, y = startY; time < 50 && x * x + y * y < (4 << 24); time++) {
      int nextX = ((x * x - y * y) >> 12) + startX;
      y = ((x * y) >> 11) + startY;
      x = nextX;
    }
    return time;
  }

  @Test
  void globalsThatLastFromLaunchToLaunch() {
    long[] seen = {0};
    long expected = 1000;
    for (int rate : new int[] {2, 3, 5, 7}) {
      expected += 10L * rate;
      run("deposit", LaunchShape.of(1, 1), 10, written(seen));
      assertThat(seen).containsExactly(expected);
    }
  }

  @Test
  void recursionOverATreeOnTheHeap() {
    int[] rows = randomInts(40 * 8, -100, 100);
    int[] expected = rows.clone();
    IntStream.range(0, 40).forEach(row -> Arrays.sort(expected, 8 * row, 8 * row + 8));
    run("sortByTree", LaunchShape.of(1, 40), written(rows), 8);
    assertThat(rows).isEqualTo(expected);
  }

  @Test
  void virtualFunctionsAndPointersToFunctions() {
    int[] sides = randomInts(50, 0, 100);
    int[] areas = new int[sides.length];
    run("shapes::measure", LaunchShape.of(1, 50), sides, written(areas));
    IntStream expected =
        IntStream.of(sides)
            .map(side -> side * (side % 2 == 0 ? side : 7) * (side % 4 < 2 ? 2 : -1));
    assertThat(areas).isEqualTo(expected.toArray());
  }

  @Test
  void theVectorTypesSizesAndAlignments() {
    // Each is the size of an element, and how many there are.
    int[][] vectors = {
      {1, 2}, {1, 3}, {1, 4}, {2, 2}, {2, 3}, {2, 4}, {4, 2}, {4, 3}, {4, 4}, {4, 2}, {4, 3},
      {4, 4}, {8, 1}, {8, 2}, {8, 2}, {8, 3}
    };
    IntStream expected =
        Arrays.stream(vectors)
            .flatMapToInt(it -> IntStream.of(it[0] * it[1], it[1] == 3 ? it[0] : it[0] * it[1]));
    int[] layouts = new int[2 * vectors.length];
    run("describeVectors", LaunchShape.of(1, 1), written(layouts));
    assertThat(layouts).isEqualTo(expected.toArray());
  }
}
