package dev.unibuf.tests.parity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.LaunchShape;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The kernels of {@code dialect.cu}: what NVRTC takes, and a host's compiler needs help with. */
class DialectKernelsTest extends KernelSuite {
  @BeforeEach
  void compileKernels() {
    compile(resource("dialect.cu"));
  }

  @Test
  void hintsToTheOptimizerChangeNothing() {
    int[] sum = {0};
    run("hinted", LaunchShape.of(1, 1), new int[] {1, 2, 3, 4}, written(sum));
    assertThat(sum).containsExactly(10);
  }

  @Test
  void dynamicSharedMemoryInAnUnnamedNamespace() {
    int[] values = {1, 2, 3, 4};
    run("reverse", LaunchShape.of(1, 4).withSharedMemory(16), written(values));
    assertThat(values).containsExactly(4, 3, 2, 1);
  }

  @Test
  void newKeepsALargeAlignment() {
    int[] offsets = randomInts(8, 1, 9);
    run("allocateAligned", LaunchShape.of(1, 8), written(offsets));
    assertThat(offsets).containsOnly(0);
  }

  @Test
  void sourceMayDefineMemmove() {
    int[] values = {1, 2, 3, 4};
    run("shift", LaunchShape.of(1, 1), written(values));
    assertThat(values).containsExactly(2, 3, 4, 4);
  }

  @Test
  void theRuntimesTypesHaveTheirSizes() {
    int[] sizes = new int[5];
    run("measureRuntimeTypes", LaunchShape.of(1, 1), written(sizes));
    assertThat(sizes).containsExactly(20, 4, 8, 64, 64);
  }

  @Test
  void aSplitBarrierAndABroadcastFromOneThread() {
    int[] out = new int[128];
    run("groupsTogether", LaunchShape.of(2, 64), written(out));
    assertThat(out)
        .isEqualTo(
            IntStream.range(0, 128).map(i -> (i ^ 63) + 1000 * (i % 64 / 32) + 128).toArray());
  }
}
