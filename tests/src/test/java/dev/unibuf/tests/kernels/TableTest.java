package dev.unibuf.tests.kernels;

import static dev.unibuf.tests.support.SampleKernels.ONE_THREAD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AccessConflictException;
import dev.unibuf.Attach;
import dev.unibuf.AttachException;
import dev.unibuf.GpuGraph;
import dev.unibuf.GpuModule;
import dev.unibuf.GpuStream;
import dev.unibuf.HostView;
import dev.unibuf.Kernel;
import dev.unibuf.KernelCall;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.Memory;
import dev.unibuf.Region;
import dev.unibuf.Simulator;
import dev.unibuf.Use;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Kind;
import dev.unibuf.tests.support.SampleKernels;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A list of regions as one argument, which the kernel receives as a pointer to pointers. */
class TableTest extends GpuSuite {
  private static final String SOURCE =
      """
      extern "C" __global__ void gather(const float *const *rows, int count, float *out) {
        for (int i = 0; i < count; i++) out[i] = rows[i][0];
      }

      extern "C" __global__ void twice(const float *const *from, float *const *to, int count) {
        for (int i = 0; i < count; i++) to[i][0] = 2 * from[i][0];
      }
      """;

  private GpuModule module;
  private Kernel gather;
  private Kernel twice;
  private MappedMemory a;
  private MappedMemory b;
  private MappedMemory out;

  @BeforeEach
  void prepare() {
    module = keep(gpu.compile(SOURCE));
    gather = SampleKernels.find(gpu, module, "gather", TableTest::gatherInJava);
    twice = SampleKernels.find(gpu, module, "twice", TableTest::twiceInJava);
    a = mapped("a", 1);
    b = mapped("b", 2);
    out = mapped("out", 0, 0);
  }

  private static void gatherInJava(KernelCall call) {
    List<ByteBuffer> rows = call.rows(0);
    FloatBuffer out = call.floats(2);
    for (int i = 0; i < call.getInt(1); i++) {
      out.put(i, rows.get(i).getFloat(0));
    }
  }

  private static void twiceInJava(KernelCall call) {
    for (int i = 0; i < call.getInt(2); i++) {
      call.rows(1).get(i).putFloat(0, 2 * call.rows(0).get(i).getFloat(0));
    }
  }

  private void gather(Object... rows) {
    stream.launch(gather, ONE_THREAD, Arrays.asList(rows), rows.length, out);
  }

  @ParameterizedTest
  @EnumSource
  void rowsOfAnyKindArriveInOrder(Kind kind) {
    Memory row = keep(kind.allocate(gpu, 2 * Float.BYTES));
    stream.upload(new float[] {5, 7}, row);
    gather(Use.read(row.slice(Float.BYTES, Float.BYTES)), a);
    assertThat(Floats.read(out)).containsExactly(7, 1);
  }

  @Test
  void theKernelItselfFollowsThePointers() {
    assumeKernelsRun();
    Kernel real = keep(gpu.compile(SOURCE)).kernel("twice");
    List<Region> halves = List.of(Floats.slice(out, 1, 1), Floats.slice(out, 0, 1));
    Runnable launch =
        () -> stream.launch(real, ONE_THREAD, List.of(Use.read(a), Use.read(b)), halves, 2);
    launch.run();
    assertThat(Floats.read(out)).containsExactly(4, 2);
    GpuGraph graph = keep(stream.record(launch));
    a.setFloat(0, 10);
    stream.replay(graph);
    assertThat(Floats.read(out)).containsExactly(4, 20);
  }

  @Test
  void aLaunchMayHaveSeveral() {
    List<Region> halves = List.of(Floats.slice(out, 1, 1), Floats.slice(out, 0, 1));
    stream.launch(twice, ONE_THREAD, List.of(a, b), halves, 2);
    assertThat(Floats.read(out)).containsExactly(4, 2);
  }

  @Test
  void eachRowIsGuardedByItsDeclaredUse() {
    try (HostView view = a.read()) {
      gather(Use.read(a), b);
      assertRefused(AccessConflictException.class, () -> gather(b, a), "gather", "\"a\"");
    }
    ByteBuffer buffer = b.asByteBuffer();
    gather(Use.read(a), Use.read(b));
    assertRevoked(buffer);
    ManagedMemory hidden = managed("hidden", Attach.HOST, 1);
    assertRefused(AttachException.class, () -> gather(a, hidden), "\"hidden\"");
  }

  @Test
  void eachRowIsOrderedAgainstOtherStreamsAndTheHost() {
    GpuStream second = newStream("second");
    delay(second);
    second.fillFloats(b, 9);
    gather(Use.read(a), Use.read(b));
    a.setFloat(0, -1);
    assertThat(Floats.read(out)).containsExactly(1, 9);
  }

  @Test
  void queuedLaunchesEachKeepTheirOwnTable() {
    int count = 40;
    float[] values = new float[count];
    IntStream.range(0, count).forEach(i -> values[i] = i);
    MappedMemory from = mapped("from", values);
    MappedMemory to = mapped("to", new float[count]);
    delay(stream);
    for (int i = 0; i < count; i++) {
      List<Use> row = List.of(Use.read(Floats.slice(from, i, 1)));
      stream.launch(gather, ONE_THREAD, row, 1, Floats.slice(to, i, 1));
    }
    assertThat(Floats.read(to)).containsExactly(values);
  }

  @Test
  void theStandInSeesTheRowsAddressesInTheTable() {
    simulate();
    prepare();
    List<Long> seen = new ArrayList<>();
    gpu.simulator().standIn(gather, call -> seen.add(call.bytes(0).getLong(Long.BYTES)));
    try (Simulator.Pause pause = gpu.simulator().pause()) {
      gather(a, b);
      gather(b, a);
    }
    stream.synchronize();
    stream.lend(
        List.of(Use.read(a), Use.read(b)),
        loan -> assertThat(seen).containsExactly(loan.address(b), loan.address(a)));
  }

  @Test
  void aTableMayHaveThousandsOfRowsOrNone() {
    int count = 5000;
    MappedMemory all = mapped("all", new float[count]);
    all.setFloat(Floats.bytes(count - 1), 3);
    List<Use> rows =
        IntStream.range(0, count).mapToObj(i -> Use.read(Floats.slice(all, i, 1))).toList();
    MappedMemory copy = mapped("copy", new float[count]);
    stream.launch(gather, ONE_THREAD, rows, count, copy);
    stream.launch(gather, ONE_THREAD, List.of(), 0, copy);
    stream.launch(gather, ONE_THREAD, List.of(b, a.slice(0, 0)), 1, copy);
    assertThat(Floats.read(copy)).startsWith(2, 0).endsWith(0, 3);
  }

  @Test
  void aGraphKeepsItsTableAndGuardsEveryRow() {
    GpuGraph graph = keep(stream.record(() -> gather(Use.read(a), Use.read(b))));
    gather(b, a);
    gpu.trim();
    b.setFloat(0, 5);
    newStream("second").replay(graph);
    assertThat(Floats.read(out)).containsExactly(1, 5);
    try (HostView view = b.write()) {
      assertRefused(AccessConflictException.class, () -> stream.replay(graph), "\"b\"");
    }
    b.close();
    assertRefused(IllegalStateException.class, () -> stream.replay(graph), "\"b\"", "closed");
  }

  @Test
  void aQueuedReplayOutlivesItsGraph() {
    MappedMemory other = mapped("other", 0, 0);
    GpuGraph graph = stream.record(() -> gather(Use.read(a), Use.read(b)));
    delay(stream);
    stream.replay(graph);
    graph.close();
    newStream("second").launch(gather, ONE_THREAD, List.of(Use.read(b), Use.read(a)), 2, other);
    assertThat(Floats.read(out)).containsExactly(1, 2);
    assertThat(Floats.read(other)).containsExactly(2, 1);
  }

  @Test
  void itsMemoryIsNoAllocationAndAllComesBack() {
    long before = gpu.stats().pinned().reservedBytes();
    gather(a, b);
    try (GpuGraph graph = stream.record(() -> gather(a, b))) {
      assertThat(gpu.stats().device().allocations()).isZero();
      stream.replay(graph);
    }
    Runnable failing =
        () -> {
          gather(a, b);
          stream.synchronize();
        };
    assertRefused(IllegalStateException.class, () -> stream.record(failing), "recorded");
    try (HostView view = a.read()) {
      assertRefused(AccessConflictException.class, () -> gather(a, b), "\"a\"");
    }
    stream.synchronize();
    gpu.trim();
    assertThat(gpu.stats().pinned().reservedBytes()).isEqualTo(before);
    assertThat(gpu.stats().device().reservedBytes()).isZero();
  }

  @Test
  void aListOfAnythingElseIsRefusedWithItsRow() {
    ByteBuffer buffer = a.asByteBuffer();
    assertRefused(
        IllegalArgumentException.class, () -> gather(a, 0L), "row 1 of argument 0", "Long");
    assertRefused(IllegalArgumentException.class, () -> gather(List.of(a)), "row 0", "Region");
    assertRefused(NullPointerException.class, () -> gather(a, null), "row 1", "null");
    assertRefused(
        IllegalArgumentException.class,
        () -> stream.launch(gather, ONE_THREAD, new Region[] {a, b}, 2, out),
        "Region[]",
        "a List");
    b.close();
    assertRefused(IllegalStateException.class, () -> gather(a, b), "\"b\"", "closed");
    assertThat(buffer.getFloat(0)).isEqualTo(1);
  }

  @Test
  void aRowOfAnotherGpuIsRefused() {
    MappedMemory foreign = keep(keep(builder().sameCardAs(gpu).open()).allocateMapped(4));
    assertRefused(IllegalArgumentException.class, () -> gather(a, foreign), "another Gpu");
  }
}
