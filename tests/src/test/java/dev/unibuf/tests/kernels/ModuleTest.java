package dev.unibuf.tests.kernels;

import static dev.unibuf.tests.support.SampleKernels.ONE_THREAD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.unibuf.Backend;
import dev.unibuf.GpuModule;
import dev.unibuf.Kernel;
import dev.unibuf.KernelException;
import dev.unibuf.MappedMemory;
import dev.unibuf.tests.support.GpuSuite;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ModuleTest extends GpuSuite {
  private static final String SOURCE =
      "extern \"C\" __global__ void store(int *out, int value) { *out = value; }\n";
  private static final String PTX =
      """
      .version 7.0
      .target sm_75
      .address_size 64
      .visible .entry store(.param .u64 out, .param .u32 value) {
        .reg .u64 %address;
        .reg .u32 %number;
        ld.param.u64 %address, [out];
        ld.param.u32 %number, [value];
        st.u32 [%address], %number;
        ret;
      }
      """;

  @TempDir Path folder;

  private void assumeGpu() {
    assumeTrue(gpu.backend() == Backend.CUDA, "this needs NVRTC, or a card for its code");
  }

  private void assertStores(GpuModule module) {
    try (module;
        MappedMemory out = gpu.allocateMapped(Integer.BYTES)) {
      stream.launch(module.kernel("store"), ONE_THREAD, out, 42);
      assertThat(out.getInt(0)).isEqualTo(42);
    }
  }

  private void assertStreamWorks() {
    assertThat(blas.sasum(2, mapped("x", 1, -2), 1)).isEqualTo(3);
  }

  @Test
  void ptxRunsFromBytesAndFromAFile() throws IOException {
    assumeGpu();
    assertStores(gpu.loadModule(PTX.getBytes(UTF_8)));
    assertStores(gpu.loadModule(Files.writeString(folder.resolve("store.ptx"), PTX)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"cubin", "fatbin"})
  void machineCodeRunsWholeAndIsRefusedCutShort(String format) throws Exception {
    assumeGpu();
    Path file = build(format);
    byte[] image = Files.readAllBytes(file);
    for (int length : new int[] {4, 20, image.length / 2, image.length - 1}) {
      assertRefused(
          KernelException.class, () -> gpu.loadModule(Arrays.copyOf(image, length)), "cut short");
    }
    assertStores(gpu.loadModule(image));
    assertStores(gpu.loadModule(file));
  }

  @ParameterizedTest
  @ValueSource(strings = {"nop.cubin", "nop.fatbin"})
  void everyBackendRefusesMachineCodeThatIsCutShort(String name) throws IOException {
    Path file = Path.of(System.getProperty("unibuf.test.root"), "rust/cuda/tests/data", name);
    assumeTrue(Files.exists(file), "the sources are not here");
    byte[] image = Files.readAllBytes(file);
    byte[] half = Arrays.copyOf(image, image.length / 2);
    assertRefused(KernelException.class, () -> gpu.loadModule(half), "cut short");
  }

  private Path build(String format) throws IOException, InterruptedException {
    Optional<Path> nvcc =
        Pattern.compile(File.pathSeparator)
            .splitAsStream(System.getenv("PATH"))
            .map(directory -> Path.of(directory, "nvcc"))
            .filter(Files::isExecutable)
            .findFirst();
    assumeTrue(nvcc.isPresent(), "nvcc is not on the PATH");
    Path source = Files.writeString(folder.resolve("store.cu"), SOURCE);
    Path image = folder.resolve("store." + format);
    String card = "-arch=sm_" + gpu.capabilities().computeCapability().replace(".", "");
    Process compiler =
        new ProcessBuilder(
                nvcc.get().toString(),
                "-" + format,
                card,
                "-o",
                image.toString(),
                source.toString())
            .redirectErrorStream(true)
            .start();
    String log = new String(compiler.getInputStream().readAllBytes(), UTF_8);
    assertThat(compiler.waitFor()).as(log).isZero();
    return image;
  }

  @Test
  void sourceThatDoesNotCompileIsRefusedWithTheLog() {
    assumeGpu();
    assertRefused(
        KernelException.class,
        () -> gpu.compile("\n" + SOURCE.replace("= value", "= misspelt")),
        "(2)",
        "\"misspelt\" is undefined");
    assertStores(gpu.compile(SOURCE));
  }

  @Test
  void optionsReachTheCompiler() {
    assumeGpu();
    assertStores(gpu.compile(SOURCE.replace("= value", "= ANSWER"), "-DANSWER=42"));
    assertRefused(
        IllegalArgumentException.class,
        () -> gpu.compile(SOURCE, "--no-such-option"),
        "--no-such-option");
  }

  @Test
  void ptxIsCheckedAgainstItsParameters() {
    Kernel store = keep(gpu.loadModule(PTX.getBytes(UTF_8))).kernel("store");
    MappedMemory out = mapped("out", 0);
    assertThat(store.name()).isEqualTo("store");
    assertRefused(
        IllegalArgumentException.class,
        () -> stream.launch(store, ONE_THREAD, out, 42L),
        "4 bytes for argument 1");
  }

  @Test
  void anImageThatIsEmptyUnrecognisedOrCutShortIsRefused() {
    for (String image : List.of("", "not a module", PTX.substring(0, PTX.indexOf("st.u32")))) {
      assertRefused(KernelException.class, () -> gpu.loadModule(image.getBytes(UTF_8)), "module");
    }
    assertStreamWorks();
  }

  @Test
  void aRefusedFileIsNamed() throws IOException {
    Path bad = Files.writeString(folder.resolve("bad.ptx"), "not a module");
    assertRefused(KernelException.class, () -> gpu.loadModule(bad), "bad.ptx");
    assertRefused(
        UncheckedIOException.class, () -> gpu.loadModule(folder.resolve("gone.ptx")), "gone.ptx");
  }

  @Test
  void anUnknownKernelIsRefusedWithThoseThatExist() {
    GpuModule module = keep(gpu.compile(SOURCE));
    assertRefused(IllegalArgumentException.class, () -> module.kernel("load"), "load", "store");
    assertRefused(IllegalArgumentException.class, () -> module.kernel("store\0"), "store");
    assertStreamWorks();
  }
}
