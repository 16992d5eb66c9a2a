package dev.unibuf.tests.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.unibuf.DeviceLostException;
import dev.unibuf.Gpu;
import dev.unibuf.examples.MissingBarrier;
import dev.unibuf.junit.GpuTest;
import dev.unibuf.junit.OnEachSimulatedCard;
import dev.unibuf.tests.support.ChildJvm;
import dev.unibuf.tests.support.HostCompilers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Tests a kernel as a user would. */
class MissingBarrierTest {
  @BeforeAll
  static void needsACompiler() {
    assumeTrue(HostCompilers.any(), "the simulator needs Linux and g++ or clang++ for this");
  }

  @GpuTest
  void withTheBarrierTheValuesAreReversed(Gpu gpu) {
    assertThat(MissingBarrier.reversed(gpu, MissingBarrier.MENDED))
        .containsExactly(IntStream.range(0, 64).map(i -> 63 - i).toArray());
  }

  @OnEachSimulatedCard
  void withoutItTheSimulatorFindsTheRace(Gpu gpu) {
    DeviceLostException fault =
        assertThrows(
            DeviceLostException.class, () -> MissingBarrier.reversed(gpu, MissingBarrier.BROKEN));
    assertThat(fault).hasMessageContainingAll("\"reverse\"", "line 3", "line 4", "a race");
  }

  @Test
  void theReadmeShowsThisKernelAndItsReport() throws Exception {
    Path readme = Path.of(System.getProperty("unibuf.test.root"), "README.md");
    assumeTrue(Files.exists(readme), "the manual is not here");
    String output = new ChildJvm().run(MissingBarrier.class).succeeded();
    String report = output.substring(output.indexOf("faulted in kernel"));
    assertThat(Files.readString(readme).replace("\r\n", "\n"))
        .contains(MissingBarrier.BROKEN, report);
  }
}
