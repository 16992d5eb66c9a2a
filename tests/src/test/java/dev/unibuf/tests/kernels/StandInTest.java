package dev.unibuf.tests.kernels;

import static dev.unibuf.tests.support.SampleKernels.ONE_THREAD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.unibuf.DeviceLostException;
import dev.unibuf.GpuStream;
import dev.unibuf.Kernel;
import dev.unibuf.KernelCall;
import dev.unibuf.MappedMemory;
import dev.unibuf.Simulator;
import dev.unibuf.UnsupportedFeatureException;
import dev.unibuf.Use;
import dev.unibuf.tests.support.GpuSuite;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StandInTest extends GpuSuite {
  private Simulator simulator;
  private Kernel kernel;
  private MappedMemory x;

  @BeforeEach
  void prepare() {
    simulator = simulate();
    kernel = keep(gpu.compile("extern \"C\" __global__ void work(float *x) {}")).kernel("work");
    x = mapped("x", 1);
  }

  private void run(Object argument, Simulator.StandIn standIn) {
    simulator.standIn(kernel, standIn);
    stream.launch(kernel, ONE_THREAD, argument);
    stream.synchronize();
  }

  @Test
  void aKernelWithNeitherOneNorSourceIsRefused() {
    String ptx = ".version 8.0\n.target sm_90\n.entry work(.param .u64 x) { ret; }\n";
    kernel = keep(gpu.loadModule(ptx.getBytes(StandardCharsets.US_ASCII))).kernel("work");
    ByteBuffer buffer = x.asByteBuffer();
    assertRefused(
        UnsupportedFeatureException.class,
        () -> stream.launch(kernel, ONE_THREAD, x),
        "\"work\"",
        "PTX",
        "standIn");
    assertThat(buffer.getFloat(0)).isEqualTo(1);
  }

  @Test
  void itRunsLaterAndOnAnotherThread() {
    AtomicReference<Thread> ranOn = new AtomicReference<>();
    simulator.standIn(kernel, call -> ranOn.set(Thread.currentThread()));
    try (Simulator.Pause pause = simulator.pause()) {
      stream.launch(kernel, ONE_THREAD, x);
      assertThat(x.tryRead()).isEmpty();
      assertThat(ranOn).hasNullValue();
    }
    stream.synchronize();
    assertThat(ranOn.get()).isNotNull().isNotSameAs(Thread.currentThread());
  }

  @Test
  void itCannotCallUnibuf() {
    MappedMemory other = mapped("other", 1);
    GpuStream second = newStream("second");
    List<Runnable> calls =
        List.of(
            () -> gpu.allocateMapped(4),
            () -> other.getFloat(0),
            other::read,
            other::asByteBuffer,
            () -> other.whenReadable().join(),
            other::close,
            stream::synchronize,
            () -> stream.completion().join(),
            () -> second.fillFloats(other, 2),
            second::close,
            gpu::close);
    List<Throwable> thrown = new ArrayList<>();
    run(x, call -> calls.forEach(each -> thrown.add(catchThrowable(each::run))));
    assertThat(thrown)
        .hasSameSizeAs(calls)
        .allSatisfy(
            each ->
                assertThat(each)
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("stand-in"));
    assertThat(other.getFloat(0)).isEqualTo(1);
  }

  @Test
  void itCanTellANullPointerFromAnyRegion() {
    List<Boolean> seen = new ArrayList<>();
    for (Object pointer : List.of(0L, new byte[8], x, x.slice(0, 0), 1L << 40)) {
      run(pointer, call -> seen.add(call.isNull(0)));
    }
    assertThat(seen).containsExactly(true, true, false, false, false);
  }

  @Test
  void aNullPointerIsStillANumberToIt() {
    List<Long> seen = new ArrayList<>();
    run(0L, call -> seen.addAll(List.of(call.getLong(0), call.bytes(0).getLong())));
    assertThat(seen).containsExactly(0L, 0L);
  }

  @Test
  void onlyATableHasRows() {
    assertRefused(
        DeviceLostException.class, () -> run(x, call -> call.rows(0)), "a region", "not a table");
  }

  @Test
  void itsCallIsOfNoUseOutsideIt() {
    List<KernelCall> leaked = new ArrayList<>();
    run(x, leaked::add);
    assertRefused(IllegalStateException.class, () -> leaked.get(0).floats(0), "stand-in");
  }

  @Test
  void writingWhatWasDeclaredReadIsAFault() {
    assertRefused(
        DeviceLostException.class,
        () -> run(Use.read(x), call -> call.floats(0).put(0, 2)),
        "ReadOnlyBufferException");
  }

  @Test
  void whatItThrowsIsAFaultThatNamesTheCause() {
    assertRefused(
        DeviceLostException.class, () -> run(x, call -> call.getInt(0)), "argument 0 is a region");
    assertRefused(DeviceLostException.class, x::read, "argument 0 is a region");
  }
}
