package dev.unibuf.tests.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.Backend;
import dev.unibuf.Gpu;
import dev.unibuf.GpuModule;
import dev.unibuf.KernelException;
import dev.unibuf.LaunchShape;
import dev.unibuf.MappedMemory;
import dev.unibuf.tests.support.ChildJvm;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.LogRecords;
import dev.unibuf.tests.support.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Source as people write it, and images of it, on either backend. */
class SourceTest extends GpuSuite {
  @TempDir Path folder;

  @BeforeEach
  void needKernelsToRun() {
    assumeKernelsRun();
  }

  private int answerOf(GpuModule module, String kernel) {
    MappedMemory out = keep(gpu.allocateMapped(Integer.BYTES));
    stream.launch(keep(module).kernel(kernel), LaunchShape.of(1, 1), out);
    return out.getInt(0);
  }

  @Test
  void theHeadersOfCAreThere() {
    String source =
        """
        #include <stdint.h>
        #include <math.h>
        #include <cfloat>
        #include <climits>
        #include <stdio.h>
        __global__ void k(uint32_t* out) { *out = (INFINITY > FLT_MAX) + CHAR_BIT + UINT8_MAX; }
        """;
    assertThat(answerOf(gpu.compile(source), "k")).isEqualTo(1 + 8 + 255);
  }

  @Test
  void sourceAndHeadersMayBeSavedOnWindows() throws IOException {
    Files.writeString(folder.resolve("five.h"), "#define FIVE \\\r\n 5\r\n");
    String source =
        "\uFEFF#include \"five.h\"\r\n__global__ void k(int* out) { *out = FIVE; } // é";
    assertThat(answerOf(gpu.compile(source, "-I" + folder), "k")).isEqualTo(5);
  }

  @Test
  void aHeadersByteOrderMarkIsNamedWhereNvrtcRefusesIt() throws IOException {
    Files.writeString(folder.resolve("five.h"), "\uFEFF#define FIVE 5\n");
    String source = "#include \"five.h\"\n__global__ void k(int* out) { *out = FIVE; }";
    try {
      assertThat(answerOf(gpu.compile(source, "-I" + folder), "k")).isEqualTo(5);
    } catch (KernelException refusal) {
      assertThat(refusal).hasMessageContainingAll("five.h", "byte order mark");
    }
  }

  @Test
  void aHeaderMayLieBesideTheFolderThatIsSearched() throws IOException {
    Path searched = Files.createDirectory(folder.resolve("kernels"));
    Files.writeString(folder.resolve("five.h"), "#define FIVE 5\n");
    String source = "#include \"../five.h\"\n__global__ void k(int* out) { *out = FIVE; }";
    assertThat(answerOf(gpu.compile(source, "-I" + searched), "k")).isEqualTo(5);
  }

  @Test
  void aHeaderCountsAsItWasWhenTheSourceWasCompiled() throws IOException {
    Path header = Files.createDirectory(folder.resolve("my $(headers)")).resolve("k.cuh");
    GpuModule[] modules = new GpuModule[2];
    for (int i = 0; i < modules.length; i++) {
      Files.writeString(header, "__global__ void k(int* out) { *out = " + i + " + MORE; }");
      modules[i] = gpu.compile("#include <k.cuh>", "-I" + header.getParent(), "-DMORE=(3 + 1)");
    }
    Files.delete(header);
    assertThat(answerOf(modules[0], "k")).isEqualTo(4);
    assertThat(answerOf(modules[1], "k")).isEqualTo(5);
  }

  @Test
  void sourceThatDoesNotBuildIsRefusedWithTheLogAndItsLine() {
    String source = "\n\n__global__ void k(int* out) { *out = undeclared; }";
    assertRefused(KernelException.class, () -> answerOf(gpu.compile(source), "k"), "undeclared");
    assertRefused(KernelException.class, () -> answerOf(gpu.compile(source), "k"), lineMark(3));
    assertThat(answerOf(gpu.compile(source, "-Dundeclared=2"), "k")).isEqualTo(2);
  }

  private String lineMark(int line) {
    try {
      keep(gpu.compile("no C at all"));
      return "kernel.cu:" + line + ":";
    } catch (KernelException byNvrtc) {
      return "(" + line + "): error";
    }
  }

  @Test
  void aWarningIsLoggedOnce() {
    try (LogRecords log = new LogRecords()) {
      GpuModule module = gpu.compile("__global__ void k(int* out) { int idle; *out = 1; }");
      answerOf(module, "k");
      answerOf(module, "k");
      assertThat(log.messages()).singleElement().asString().contains("idle");
    }
  }

  @Test
  void whatAKernelPrintsIsOutWhenTheWaitReturns() throws Exception {
    assertThat(new ChildJvm().run(Printer.class).succeeded()).contains("thread 1: 2.5\nwaited");
  }

  static final class Printer {
    public static void main(String[] arguments) {
      Gpu gpu = Gpu.open();
      String source =
          "__global__ void k() { if (threadIdx.x) printf(\"thread %d: %.1f\\n\", threadIdx.x, 2.5f); }";
      gpu.stream().launch(gpu.compile(source).kernel("k"), LaunchShape.of(1, 2));
      gpu.stream().synchronize();
      System.out.println("waited");
      Runtime.getRuntime().halt(0);
    }
  }

  @Test
  void anImageNeedsNeitherSourceNorHeaders() throws IOException {
    Path header = Files.writeString(folder.resolve("six.h"), "constexpr int six = 6;");
    String source =
        """
        #include "six.h"
        __global__ void plain(int* out) { *out = six; }
        template <int N> __global__ void times(int* out) { *out = N * six; }
        __global__ void scale(float factor) {}
        """;
    GpuModule module = keep(gpu.compile(source, "-I" + folder));
    module.kernel("times<7>");
    Path saved = Files.write(folder.resolve("module.bin"), module.image());
    Files.delete(header);

    GpuModule loaded = gpu.loadModule(saved);
    assertThat(answerOf(loaded, "plain")).isEqualTo(6);
    assertThat(answerOf(loaded, "times<7>")).isEqualTo(42);
    assertRefused(
        IllegalArgumentException.class,
        () -> stream.launch(loaded.kernel("scale"), LaunchShape.of(1, 1), 3),
        "float");
  }

  /** Users store images. This one has a header, an option and a template. */
  @Test
  void theSimulatorsFirstFormatOfImageLoadsThereAndIsRefusedOnACard() {
    byte[] image = Resources.bytes(SourceTest.class, "simulator-1.image");
    if (gpu.backend() == Backend.CUDA) {
      assertRefused(KernelException.class, () -> gpu.loadModule(image), "saved on the simulator");
      return;
    }
    assertThat(answerOf(gpu.loadModule(image), "times<7>")).isEqualTo(43);
    byte[] cut = Arrays.copyOf(image, image.length - 1);
    assertRefused(KernelException.class, () -> gpu.loadModule(cut), "cut short");
  }
}
