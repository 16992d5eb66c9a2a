package dev.unibuf.tests.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.unibuf.Backend;
import dev.unibuf.DeviceLostException;
import dev.unibuf.Gpu;
import dev.unibuf.GpuGraph;
import dev.unibuf.GpuModule;
import dev.unibuf.Kernel;
import dev.unibuf.KernelException;
import dev.unibuf.LaunchShape;
import dev.unibuf.MappedMemory;
import dev.unibuf.Simulator;
import dev.unibuf.UnsupportedFeatureException;
import dev.unibuf.Use;
import dev.unibuf.tests.support.ChildJvm;
import dev.unibuf.tests.support.FakeCuda;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.HostCompilers;
import dev.unibuf.tests.support.PropertyChange;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The processes in which the simulator builds and runs kernels. */
class KernelProcessTest extends GpuSuite {
  private static final LaunchShape ONE_THREAD = LaunchShape.of(1, 1);
  private static final String ADD = "__global__ void k(int* x) { *x += 1; }";

  @TempDir Path folder;

  @BeforeEach
  void needKernelsToRun() {
    simulateWith("unibuf.nvrtc.path", folder.resolve("no-nvrtc-to-judge"));
    assumeKernelsRun();
  }

  private void simulateWith(String setting, Object value) {
    keep(new PropertyChange(setting, value.toString()));
    simulate();
  }

  private int run(String source, String... options) {
    try (GpuModule module = gpu.compile(source, options);
        MappedMemory x = gpu.allocateMapped(Integer.BYTES)) {
      stream.launch(module.kernel("k"), ONE_THREAD, x);
      return x.getInt(0);
    }
  }

  /** Puts a script before the real compiler. */
  private void compileThrough(String script) throws IOException {
    String real = HostCompilers.has("g++") ? "g++" : "clang++";
    Path wrapper = folder.resolve("my compiler");
    Files.writeString(wrapper, "#!/bin/sh\n%s\nexec %s \"$@\"\n".formatted(script, real));
    assertThat(wrapper.toFile().setExecutable(true)).isTrue();
    simulateWith("unibuf.simulator.compiler", wrapper);
  }

  private static void await(Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.call()) {
      assertThat(System.nanoTime() - deadline).as("time past the limit").isNegative();
      Thread.sleep(10);
    }
  }

  @Test
  void launchesAndReplaysRunInStreamOrderUntilAStandInTakesOver() {
    Kernel add = keep(gpu.compile(ADD)).kernel("k");
    MappedMemory x = keep(gpu.allocateMapped(Integer.BYTES));
    GpuGraph graph = keep(stream.record(() -> stream.launch(add, ONE_THREAD, x)));
    try (Simulator.Pause pause = gpu.simulator().pause()) {
      stream.fillInts(x, 40);
      stream.launch(add, ONE_THREAD, x);
      stream.replay(graph);
      gpu.simulator().standIn(add, call -> call.bytes(0).putInt(0, -call.bytes(0).getInt(0)));
      stream.replay(graph);
      assertThat(x.tryRead()).isEmpty();
    }
    assertThat(x.getInt(0)).isEqualTo(-42);
  }

  @Test
  void anOverrunFromOneSliceIntoTheNextIsSeenAndOverlappingArgumentsAreOne() {
    String source = "__global__ void k(int* a, int* b, int at) { a[at] = 5; b[0] += 1; }";
    Kernel kernel = keep(gpu.compile(source)).kernel("k");
    MappedMemory x = keep(gpu.allocateMapped(16));
    stream.launch(kernel, ONE_THREAD, x, x.slice(8, 8), 2);
    assertThat(x.getInt(8)).isEqualTo(6);
    stream.launch(kernel, ONE_THREAD, x.slice(0, 8), x.slice(8, 8), 2);
    assertRefused(DeviceLostException.class, stream::synchronize, "bytes 8 to 11 of argument 0");
  }

  @Test
  void anEmptySliceMarksTheEndOfItsNeighbour() {
    String source = "__global__ void k(int* begin, int* end) { *begin = end - begin; }";
    MappedMemory x = keep(gpu.allocateMapped(64));
    stream.launch(keep(gpu.compile(source)).kernel("k"), ONE_THREAD, x, x.slice(64, 0));
    assertThat(x.getInt(0)).isEqualTo(16);
  }

  @Test
  void aHeaderIsKeptAndToldFromTheSourceWhateverItsPath() throws IOException {
    Path header = Files.createDirectory(folder.resolve("\"odd\"")).resolve("kernel.cu");
    Files.writeString(header, "__global__ void k(int* x) { x[1] = 1; }");
    GpuModule module = keep(gpu.compile("#include <kernel.cu>", "-I" + header.getParent()));
    Files.delete(header);
    stream.launch(module.kernel("k"), ONE_THREAD, keep(gpu.allocateMapped(4)));
    assertRefused(DeviceLostException.class, stream::synchronize, "line 1 of kernel.cu");
  }

  @Test
  void aLentAddressMayBeGivenAsANumberOrInsideAStruct() {
    String source =
        "struct P { int* to; }; __global__ void k(int* a, P b) { *a += 2; b.to[1] = *a; }";
    Kernel kernel = keep(gpu.compile(source)).kernel("k");
    MappedMemory x = keep(gpu.allocateMapped(8));
    stream.lend(
        List.of(Use.readWrite(x)),
        loan -> {
          long address = loan.address(x);
          byte[] struct =
              ByteBuffer.allocate(8).order(ByteOrder.nativeOrder()).putLong(address).array();
          stream.launch(kernel, ONE_THREAD, address, struct);
        });
    assertThat(x.getInt(4)).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          inline PTX | __global__ void k(int* x) { asm volatile("mov.u32 %0, %%laneid;" : "=r"(*x)); }
          texture | __global__ void k(int* x) { *x = tex2D<int>(cudaTextureObject_t(*x), 0, 0); }
          wmma | #include <mma.h>~using namespace nvcuda::wmma; __global__ void k(int* x) { fragment<accumulator, 16, 16, 16, float> f; fill_fragment(f, 0); }
          CUB | #include <cub/cub.cuh>~__global__ void k(int* x) { using R = cub::WarpReduce<int>; __shared__ R::TempStorage room; *x = R(room).Sum(1); }
          conditional graph nodes | __global__ void k(int* x) { cudaGraphSetConditional(cudaGraphConditionalHandle(*x), 1); }
          thrust/sort.h | #include <thrust/sort.h>~__global__ void k(int* x) {}
          """)
  void whatIsNotCoveredIsNamed(String feature, String lines) {
    String source = lines.replace('~', '\n');
    assertRefused(UnsupportedFeatureException.class, () -> run(source), feature, "standIn");
  }

  @Test
  void withoutACompilerOnlyAStandInServes() {
    simulateWith("unibuf.simulator.compiler", "no-such-compiler");
    assertRefused(
        UnsupportedFeatureException.class, () -> run(ADD), "\"no-such-compiler\"", "standIn");
    Kernel add = keep(gpu.compile(ADD)).kernel("k");
    gpu.simulator().standIn(add, call -> call.bytes(0).putInt(0, 9));
    MappedMemory x = keep(gpu.allocateMapped(Integer.BYTES));
    stream.launch(add, ONE_THREAD, x);
    assertThat(x.getInt(0)).isEqualTo(9);
  }

  @Test
  void whereThereIsAnNvrtcItJudgesTheSourceAtCompile() throws Exception {
    assertThat(new ChildJvm().run(Judged.class).succeeded()).contains("accepted");
    new FakeCuda(folder).nvrtc(13, 0, "90");
    assertThat(new ChildJvm().property("unibuf.nvrtc.path", folder).run(Judged.class).output())
        .contains("KernelException", "cannot open source file \"nothing.h\"");
  }

  static final class Judged {
    public static void main(String[] arguments) {
      try (Gpu gpu = Gpu.builder().backend(Backend.SIMULATOR).open()) {
        gpu.compile("#include <nothing.h>");
        System.out.println("accepted");
      }
    }
  }

  @Test
  void aCompilerThatLeavesOutTheChecksIsRefused() throws IOException {
    compileThrough("set -- \"$@\" -fno-sanitize=thread");
    assertRefused(UnsupportedFeatureException.class, () -> run(ADD), "does not check reads");
  }

  @Test
  void aFailedLinkIsBlamedOnTheSourceOrOnTheMachine() throws IOException {
    String undefined = "__device__ int absent(); __global__ void k(int* x) { *x = absent(); }";
    assertThatThrownBy(() -> run(undefined))
        .isInstanceOf(KernelException.class)
        .hasMessageContaining("absent()")
        .hasMessageNotContaining(System.getProperty("java.io.tmpdir"));
    compileThrough("case $1 in -shared) set -- \"$@\" -lno-such-library; esac");
    assertRefused(UnsupportedFeatureException.class, () -> run(ADD), "no-such-library", "standIn");
  }

  @Test
  void aBuildIsReusedForTheSameSourceAndOptionsAndLeavesNoFile() throws IOException {
    Path calls = folder.resolve("calls");
    Path temporary = Files.createDirectory(folder.resolve("temporary files"));
    keep(new PropertyChange("unibuf.tmpdir", temporary.toString()));
    compileThrough("echo >> '" + calls + "'");
    assertThat(run(ADD)).isEqualTo(1);
    long perBuild = Files.size(calls);
    simulate();
    assertThat(run(ADD)).isEqualTo(1);
    assertThat(calls).hasSize(perBuild);
    assertThat(run(ADD, "-DA=$(touch made); `touch made`")).isEqualTo(1);
    assertThat(calls).hasSize(2 * perBuild);
    assertThat(temporary).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({"abort(), signal: 6", "_exit(3), exit status: 3", "sleep(60), gave no answer"})
  void aKernelThatLeavesItsOwnCodeIsAFault(String call, String report) {
    simulateWith("unibuf.simulator.timeout", "1ms");
    String source =
        """
        extern "C" { void abort(); void _exit(int); unsigned sleep(unsigned); }
        __global__ void k(int* x) { CALL; }
        """;
    assertRefused(DeviceLostException.class, () -> run(source, "-DCALL=" + call), "\"k\"", report);
  }

  @Test
  void aRunnerKeepsNoneOfTheJvmsSocketsAndEndsWithItsModule() throws Exception {
    List<ProcessHandle> before = ProcessHandle.current().children().toList();
    GpuModule module = keep(gpu.compile(ADD));
    InetAddress loopback = InetAddress.getLoopbackAddress();
    int port;
    try (ServerSocket server = new ServerSocket(0, 1, loopback)) {
      port = server.getLocalPort();
      stream.launch(module.kernel("k"), ONE_THREAD, keep(gpu.allocateMapped(Integer.BYTES)));
      stream.synchronize();
    }
    new ServerSocket(port, 1, loopback).close();
    List<ProcessHandle> runners =
        ProcessHandle.current().children().filter(child -> !before.contains(child)).toList();
    assertThat(runners).hasSize(1);
    module.close();
    await(() -> !runners.get(0).isAlive());
  }

  @Test
  void nothingOutlivesAJvmThatIsKilledDuringAKernelAndABuild() throws Exception {
    Path temporary = Files.createDirectory(folder.resolve("temporary"));
    String hangMark = folder.resolve("hanging").toString();
    compileThrough("case \"$*\" in *-DHANG*) : >'" + hangMark + "'; exec sleep 60;; esac");
    ChildJvm.Exit exit =
        new ChildJvm().property("unibuf.tmpdir", temporary).run(Killed.class, hangMark);
    List<Long> children =
        exit.succeeded().lines().filter(line -> line.matches("\\d+")).map(Long::valueOf).toList();
    assertThat(children).hasSizeGreaterThanOrEqualTo(3);
    for (long child : children) {
      await(() -> hasEnded(child));
    }
    assertThat(temporary).isEmptyDirectory();
  }

  /**
   * An orphan that nobody has waited for is still listed, but has no executable. {@code
   * ProcessHandle.info()} would tell too, but on JDK 17 it makes {@code -Xcheck:jni} warn about a
   * process with as many arguments as a compiler has.
   */
  private static boolean hasEnded(long process) {
    return Files.notExists(Path.of("/proc/" + process + "/exe"));
  }

  static final class Killed {
    public static void main(String[] arguments) throws InterruptedException {
      Gpu gpu = Gpu.builder().backend(Backend.SIMULATOR).open();
      String source = "__global__ void k() { for (;;) {} }";
      gpu.stream().launch(gpu.compile(source).kernel("k"), ONE_THREAD);
      Kernel hanging = gpu.compile(source, "-DHANG").kernel("k");
      new Thread(() -> gpu.stream().launch(hanging, ONE_THREAD)).start();
      while (!Files.exists(Path.of(arguments[0]))) {
        Thread.sleep(10);
      }
      ProcessHandle.current().descendants().forEach(child -> System.out.println(child.pid()));
      Runtime.getRuntime().halt(0);
    }
  }
}
