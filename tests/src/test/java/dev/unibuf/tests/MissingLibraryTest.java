package dev.unibuf.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.unibuf.Backend;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A machine without the driver or cuBLAS. A path that leads nowhere makes any machine one. */
class MissingLibraryTest extends GpuSuite {
  @TempDir Path empty;

  private ChildJvm withDriverAt(Path path, String backend) {
    return new ChildJvm()
        .variable("UNIBUF_BACKEND", "")
        .property("unibuf.backend", backend)
        .property("unibuf.driver.path", path);
  }

  /** Returns the reason, having checked that both opens were refused for it. */
  private static String reasonOfBothRefusals(ChildJvm jvm) throws Exception {
    String output = jvm.run(Programs.OpenTwice.class).succeeded();
    List<String> lines = output.lines().filter(line -> line.matches("[a-z]+: .*")).toList();
    String reason = lines.get(0).substring("reason: ".length());
    assertThat(lines)
        .containsExactly("reason: " + reason, "refused: " + reason, "refused: " + reason);
    return reason;
  }

  @Test
  void withoutADriverEveryOpenIsRefusedAndNoneTakesTheSimulator() throws Exception {
    assertThat(reasonOfBothRefusals(withDriverAt(empty, "")))
        .contains("driver", empty.toString(), "unibuf.driver.path");
  }

  @Test
  void withoutADriverAutoTakesTheSimulatorAndWarnsOnce() throws Exception {
    String output = withDriverAt(empty, "auto").run(Programs.OpenTwice.class).succeeded();

    assertThat(output).contains("opened: SIMULATOR").containsOnlyOnce("takes the simulator");
  }

  @Test
  void aBrokenDriverIsAnErrorEvenForAuto() throws Exception {
    Path broken = Files.writeString(empty.resolve("broken-driver"), "not a library");

    assertThat(reasonOfBothRefusals(withDriverAt(broken, "auto"))).contains(broken.toString());
  }

  @Test
  void autoRefusesADriverThatLoadsButCannotStart() throws Exception {
    Path driver = standInDriver("INIT_STATUS=803");

    assertThat(reasonOfBothRefusals(withDriverAt(driver, "auto")))
        .contains(driver.toString(), "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH");
    assertThat(
            withDriverAt(standInDriver("DEVICES=0"), "auto")
                .run(Programs.OpenTwice.class)
                .succeeded())
        .contains("opened: SIMULATOR", "There is no CUDA device");
  }

  /** Compiles the driver that the Rust tests use, or skips the test where that cannot be done. */
  private Path standInDriver(String definition) throws InterruptedException {
    assumeFalse(OS.WINDOWS.isCurrentOs(), "the stand-in driver needs POSIX");
    Path source =
        Path.of(System.getProperty("unibuf.test.root"), "rust/cuda/tests/data/stand_in_driver.c");
    assumeTrue(Files.exists(source), "the stand-in driver's source is not here");
    Path driver = empty.resolve(definition);
    ProcessBuilder compiler =
        new ProcessBuilder(
            "cc",
            "-shared",
            "-fPIC",
            "-pthread",
            "-D" + definition,
            source.toString(),
            "-o",
            driver.toString());
    try {
      assertThat(compiler.redirectError(Redirect.INHERIT).start().waitFor())
          .as("the status of cc")
          .isZero();
    } catch (IOException e) {
      abort("there is no C compiler: " + e.getMessage());
    }
    return driver;
  }

  @Test
  void withoutCublasOnlyBlasFailsAndSaysWhereItLooked() throws Exception {
    assumeTrue(gpu.backend() == Backend.CUDA, "the simulator loads no cuBLAS");

    ChildJvm.Exit exit =
        new ChildJvm().property("unibuf.cublas.path", empty).run(Programs.CopyAroundSgemm.class);

    assertThat(exit.succeeded()).contains("refused: cuBLAS", empty.toString(), "copied: 3.0");
  }

  @Test
  void theDoctorSaysHowToMendEachMissingLibrary() throws Exception {
    ChildJvm.Exit exit =
        withDriverAt(empty, "").property("unibuf.cublas.path", empty).java("-jar", ChildJvm.JAR);

    assertThat(exit.succeeded())
        .containsPattern("driver +PROBLEM: .*UNIBUF_DRIVER_PATH")
        .containsPattern("cuBLAS +PROBLEM: .*UNIBUF_CUBLAS_PATH")
        .contains("285.0 on the SIMULATOR, not on a GPU");
  }

  @Test
  void theDoctorFailsWhereCudaIsDemandedAndMissing() throws Exception {
    ChildJvm.Exit exit = withDriverAt(empty, "cuda").java("-jar", ChildJvm.JAR);

    assertThat(exit.status()).isEqualTo(1);
    assertThat(exit.output()).containsPattern("sdot +PROBLEM");
  }

  @Test
  void aFolderThatCannotHoldTheNativeLibraryIsNamed() throws Exception {
    Path absent = empty.resolve("absent");

    ChildJvm.Exit exit =
        new ChildJvm().property("unibuf.tmpdir", absent).run(Programs.OpenTwice.class);

    assertThat(exit.succeeded()).contains("refused: ", absent.toString(), "Set unibuf.tmpdir");
  }
}
