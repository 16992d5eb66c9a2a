package dev.unibuf.tests.kernels;

import static dev.unibuf.tests.support.SampleKernels.ONE_THREAD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AccessConflictException;
import dev.unibuf.GpuGraph;
import dev.unibuf.GpuModule;
import dev.unibuf.GpuStream;
import dev.unibuf.HostRegion;
import dev.unibuf.Kernel;
import dev.unibuf.MappedMemory;
import dev.unibuf.Region;
import dev.unibuf.Simulator;
import dev.unibuf.Use;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.LogRecords;
import dev.unibuf.tests.support.SmallPieces;
import dev.unibuf.tests.support.Task;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A module's variables as regions, which kernels reach without naming them. */
class VariableTest extends GpuSuite {
  private static final String SOURCE =
      """
      __constant__ float taps[3];
      __device__ float total = 10;
      namespace filter { __device__ float history[128]; }

      extern "C" __global__ void sum(float *out) { *out = taps[0] + taps[1] + taps[2]; }
      extern "C" __global__ void bump(float amount) { total += amount; }
      extern "C" __global__ void store(float *to, float value) { *to = value; }
      extern "C" __global__ void ends(float *out) {
        *out = filter::history[0] + filter::history[127];
      }
      """;

  private GpuModule module;
  private Kernel sum;
  private Kernel bump;
  private GpuStream second;
  private MappedMemory out;

  @BeforeEach
  void prepare() {
    assumeKernelsRun();
    module = keep(gpu.compile(SOURCE));
    sum = module.kernel("sum");
    bump = module.kernel("bump");
    second = newStream("second");
    out = mapped("out", 0);
  }

  private float sumOn(GpuStream on) {
    on.launch(sum, ONE_THREAD, out);
    return out.getFloat(0);
  }

  private float totalOf(GpuModule owner) {
    float[] total = new float[1];
    second.download(owner.global("total"), total);
    return total[0];
  }

  @Test
  void itIsDeviceMemoryOfItsOwnSizeAndFirstValue() {
    assertThat(module.global("taps").byteSize()).isEqualTo(12);
    assertThat(module.global("taps")).isNotInstanceOf(HostRegion.class).asString().contains("taps");
    assertThat(totalOf(module)).isEqualTo(10);
    assertThat(sumOn(stream)).isZero();
  }

  @Test
  void aChangeIsOrderedAfterTheLaunchesThatAreQueued() {
    Region taps = module.global("taps");
    stream.upload(new float[] {1, 2, 3}, taps);
    delay(stream);
    stream.launch(sum, ONE_THREAD, out);
    second.upload(new float[] {10, 20, 30}, taps);
    assertThat(out.getFloat(0)).isEqualTo(6);
    assertThat(sumOn(stream)).isEqualTo(60);
  }

  @Test
  void alsoAfterThoseQueuedBeforeItWasAskedFor() {
    delay(stream);
    stream.launch(bump, ONE_THREAD, 5f);
    assertThat(totalOf(module)).isEqualTo(15);
  }

  @Test
  void aLaunchIsOrderedAfterAChangeThatIsQueued() {
    delay(second);
    second.fillFloats(module.global("taps").slice(4, 8), 2);
    assertThat(sumOn(stream)).isEqualTo(4);
  }

  @Test
  void aLaunchWaitsForEveryPieceOfAnUpload() {
    Simulator simulator = simulate();
    SmallPieces.on(gpu);
    prepare();
    Kernel ends = module.kernel("ends");
    Region history = module.global("filter::history");
    float[] ones = new float[128];
    Arrays.fill(ones, 1);
    Task<?> launch;
    try (Simulator.Pause pause = simulator.pause(second)) {
      blocked(1, Executors.callable(() -> second.upload(ones, history)));
      launch = blocked(2, Executors.callable(() -> stream.launch(ends, ONE_THREAD, out)));
    }
    launch.join();
    assertThat(out.getFloat(0)).isEqualTo(2);
  }

  @Test
  void graphsAreOrderedAsTheirStepsWouldBe() {
    GpuGraph launch = keep(stream.record(() -> stream.launch(sum, ONE_THREAD, out)));
    GpuGraph change = keep(stream.record(() -> stream.fillFloats(module.global("taps"), 2)));
    out.setFloat(0, -1);
    delay(stream);
    stream.replay(launch);
    second.replay(change);
    assertThat(out.getFloat(0)).isZero();
    delay(second);
    second.fillFloats(module.global("taps"), 3);
    stream.replay(launch);
    assertThat(out.getFloat(0)).isEqualTo(9);
  }

  @Test
  void anotherModulesKernelMayBeGivenIt() {
    Kernel store = keep(gpu.compile(SOURCE)).kernel("store");
    delay(second);
    second.launch(store, ONE_THREAD, module.global("total"), 1f);
    stream.launch(bump, ONE_THREAD, 2f);
    assertThat(totalOf(module)).isEqualTo(3);
  }

  @Test
  void launchesAndReadsOfAConstantWaitForNoLaunch() {
    Simulator simulator = simulate();
    prepare();
    MappedMemory other = mapped("other", 1, 1, 1);
    Region taps = module.global("taps");
    try (Simulator.Pause pause = simulator.pause(stream)) {
      stream.launch(bump, ONE_THREAD, 1f);
      second.copy(taps, other);
      second.launch(sum, ONE_THREAD, out);
      assertThat(second.synchronize(PATIENCE)).isTrue();
    }
    assertThat(Floats.read(other)).containsOnly(0);
  }

  @Test
  void allNamesOfAVariableGiveTheSameBytes() {
    delay(stream);
    stream.fillFloats(module.global("filter::history"), 2);
    for (String name : List.of("filter::history", "history", "_ZN6filter7historyE")) {
      assertThat(second.blas().sasum(16, module.global(name), 1)).isEqualTo(32);
    }
  }

  @Test
  void eachModuleHasItsOwnAndAnImageHasTheFirstValues() {
    stream.launch(bump, ONE_THREAD, 5f);
    assertThat(totalOf(module)).isEqualTo(15);
    assertThat(totalOf(keep(gpu.compile(SOURCE)))).isEqualTo(10);
    assertThat(totalOf(keep(gpu.loadModule(module.image())))).isEqualTo(10);
  }

  @Test
  void noKernelOfItsModuleRunsWhileItIsLent() {
    second.lend(
        List.of(Use.read(module.global("total"))),
        loan -> assertRefused(AccessConflictException.class, () -> sumOn(stream), "sum", "lent"));
    second.lend(
        List.of(Use.read(module.global("taps"))), loan -> assertThat(sumOn(stream)).isZero());
  }

  @Test
  void aNameThatIsNoVariableIsRefused() {
    assertRefused(IllegalArgumentException.class, () -> module.global("tap"), "\"tap\"", "taps");
    for (String name : List.of("", "sum", "taps\0")) {
      assertRefused(IllegalArgumentException.class, () -> module.global(name), "variable");
    }
    assertRefused(NullPointerException.class, () -> module.global(null), "name");
  }

  @Test
  void itEndsWithItsModuleButQueuedWorkGoesOn() {
    Region total = module.global("total");
    GpuGraph graph = keep(stream.record(() -> stream.copy(total, out)));
    delay(stream);
    stream.replay(graph);
    module.close();
    assertThat(out.getFloat(0)).isEqualTo(10);
    for (Runnable call :
        List.<Runnable>of(() -> stream.fillFloats(total, 1), () -> stream.replay(graph))) {
      assertRefused(IllegalStateException.class, call::run, "\"total\"", "module is closed");
    }
    assertRefused(IllegalStateException.class, () -> module.global("total"), "closed");
    assertRefused(IllegalStateException.class, module::image, "closed");
  }

  @Test
  void itNeedsNoClosingAndIsInNoBudget() {
    List<String> before = gpu.unclosed();
    Region total = module.global("total");
    assertThat(gpu.unclosed()).isEqualTo(before);
    assertThat(gpu.stats().device().allocations()).isZero();
    assertThat(gpu.describe()).contains(total.toString());
  }

  @Test
  void itKeepsAForgottenModuleLoaded() throws InterruptedException {
    try (LogRecords log = new LogRecords()) {
      Region[] held = {gpu.compile(SOURCE).global("total")};
      gpu.allocateDevice(1, labelled("witness"));
      log.awaitAfterCollecting("witness");
      stream.copy(held[0], out);
      assertThat(out.getFloat(0)).isEqualTo(10);
      held[0] = null;
      log.awaitAfterCollecting("module");
      assertThat(gpu.unclosed()).noneMatch(name -> name.contains("total"));
    }
  }
}
