package dev.unibuf.tests.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.unibuf.tests.support.ChildJvm;
import dev.unibuf.tests.support.FakeCuda;
import dev.unibuf.tests.support.HostCompilers;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the doctor says of drivers, cards and libraries that do and do not go together. */
class DoctorTest {
  private static final String RUNS_KERNELS = "KERNELS_WRITE=42";

  private FakeCuda cuda;

  @BeforeEach
  void chooseFolder(@TempDir Path folder) {
    cuda = new FakeCuda(folder);
  }

  private ChildJvm.Exit doctor() throws Exception {
    return cuda.jvm().java("-jar", ChildJvm.JAR);
  }

  private void assertOnlyTheKernelFails(String why) throws Exception {
    ChildJvm.Exit exit = doctor();

    assertThat(exit.output())
        .contains("285.0 on CUDA")
        .containsPattern("(?s)kernel +PROBLEM: .*" + why)
        .doesNotContain("All is well");
    assertThat(exit.status()).isEqualTo(1);
  }

  @Test
  void eachCardIsToldItsOwnLibrariesAndAKernelRuns() throws Exception {
    cuda.driver(RUNS_KERNELS, "DEVICES=2", "SM=70,90");
    cuda.cublas(12);
    cuda.cublas(13);
    cuda.nvrtc(12, 8, "70,90");

    assertThat(doctor().succeeded())
        .containsPattern("cuBLAS +for card 0: 12.0.0, .*\\s+for card 1: 13.0.0")
        .containsPattern("NVRTC +12.8, ")
        .containsPattern("kernel +compiled and ran. All is well.")
        .doesNotContainPattern("(?m)^(?!C\\+\\+).*PROBLEM");
  }

  @Test
  void anNvrtcNewerThanTheDriverIsAFailure() throws Exception {
    cuda.driver(RUNS_KERNELS, "VERSION=12080");
    cuda.cublas(12);
    cuda.nvrtc(13, 0, "90");

    assertOnlyTheKernelFails("the driver supports only CUDA 12");
  }

  @Test
  void aDriverTooOldForKernelsIsAFailure() throws Exception {
    cuda.driver(RUNS_KERNELS, "VERSION=12020");
    cuda.cublas(12);
    cuda.nvrtc(12, 2, "90");

    assertOnlyTheKernelFails("CUDA 12.4 or later");
  }

  @Test
  void aKernelThatDoesNothingIsAFailure() throws Exception {
    cuda.driver();
    cuda.cublas(13);
    cuda.nvrtc(13, 0, "90");

    assertOnlyTheKernelFails("wrote 0 instead of 42");
  }

  @Test
  void theSimulatorsCompilerIsNamedAndTried() throws Exception {
    assumeTrue(HostCompilers.any(), "this needs Linux and g++ or clang++");
    ChildJvm jvm = new ChildJvm().property("unibuf.backend", "simulator");
    assertThat(jvm.java("-jar", ChildJvm.JAR).succeeded())
        .containsPattern("C\\+\\+ +.*(g\\+\\+|clang).*, for kernels on the simulator")
        .containsPattern("kernel +compiled and ran on the SIMULATOR");

    jvm.property("unibuf.simulator.compiler", "").variable("PATH", "/nowhere");
    assertThat(jvm.java("-jar", ChildJvm.JAR).succeeded())
        .containsPattern("C\\+\\+ +PROBLEM: .*Install g\\+\\+ or clang\\+\\+")
        .doesNotContain("compiled and ran");
  }

  @Test
  void aMachineWithNoNvrtcIsToldSoAndPasses() throws Exception {
    cuda.driver();
    cuda.cublas(13);

    assertThat(doctor().succeeded())
        .containsPattern("NVRTC +PROBLEM: .*UNIBUF_NVRTC_PATH")
        .containsPattern("kernel +not run")
        .doesNotContain("All is well");
  }
}
