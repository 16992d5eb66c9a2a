package dev.unibuf.tests.memory;

import static dev.unibuf.tests.support.FlightRecords.named;
import static dev.unibuf.tests.support.SampleKernels.ONE_THREAD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AccessConflictException;
import dev.unibuf.Attach;
import dev.unibuf.DeviceLostException;
import dev.unibuf.DeviceMemory;
import dev.unibuf.GpuException;
import dev.unibuf.GpuGraph;
import dev.unibuf.GpuModule;
import dev.unibuf.GpuOutOfMemoryException;
import dev.unibuf.GpuStream;
import dev.unibuf.HostView;
import dev.unibuf.Kernel;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.MirroredMemory;
import dev.unibuf.SimulatedCard;
import dev.unibuf.Simulator;
import dev.unibuf.Use;
import dev.unibuf.tests.support.MirroredSuite;
import dev.unibuf.tests.support.SampleKernels;
import dev.unibuf.tests.support.Task;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Mirrored memory under a device budget that it does not all fit in. */
class EvictionTest extends MirroredSuite {
  private static final int BLOCK = 4 * KIB;

  private MirroredMemory block(String label, float first) {
    return sized(label, BLOCK, first);
  }

  private MirroredMemory sized(String label, long bytes, float first) {
    MirroredMemory memory = keep(gpu.allocateMirrored(bytes, labelled(label)));
    memory.setFloat(0, first);
    return memory;
  }

  private List<MirroredMemory> blocks(int count) {
    return IntStream.range(0, count).mapToObj(at -> block("block" + at, at)).toList();
  }

  private float readOnCard(MirroredMemory memory) {
    return blas.sasum(memory.byteSize() / 4, memory, 1);
  }

  private void twice(MirroredMemory memory) {
    blas.sscal(memory.byteSize() / 4, 2, memory, 1);
  }

  private boolean isOnCard(MirroredMemory memory) {
    return !gpu.describe().contains(memory + ": open\n  device copy: none");
  }

  private long evictions() {
    return gpu.stats().mirrored().evictions();
  }

  @Test
  void aWorkingSetOfManySizesRunsInAFractionOfItsSize() {
    use(builder().deviceBudget(4 * BLOCK));
    List<MirroredMemory> all =
        IntStream.range(0, 12).mapToObj(at -> sized("x" + at, BLOCK + at % 3 * 2000, at)).toList();
    GpuStream other = newStream("other");

    for (int at = 1; at < all.size(); at++) {
      (at % 2 == 0 ? stream : other).blas().saxpy(1, 1, all.get(at - 1), 1, all.get(at), 1);
    }
    all.forEach(this::twice);

    for (int at = 0; at < all.size(); at++) {
      assertThat(all.get(at).getFloat(0)).isEqualTo(at * (at + 1));
    }
    assertThat(gpu.stats().device().peakBytes()).isLessThanOrEqualTo(4 * BLOCK);
  }

  @Test
  void aWorkingSetLargerThanTheCardNeedsNoBudgetAndLeavesSomeOfTheCardFree() {
    simulate(SimulatedCard.full().withTotalMemory(32 * MIB));
    List<MirroredMemory> all =
        IntStream.range(0, 40).mapToObj(at -> sized("x" + at, MIB, at)).toList();

    all.forEach(x -> blas.sscal(1, 2, x, 1));
    assertThat(gpu.stats().device().peakBytes()).isEqualTo(30L * MIB);
    keep(gpu.allocateManaged(4 * MIB, Attach.GLOBAL));
    keep(gpu.allocateDevice(20 * MIB));
    all.forEach(x -> blas.sscal(1, 2, x, 1));

    assertThat(all).allMatch(x -> x.getFloat(0) == 4 * all.indexOf(x));
  }

  @Test
  void staleCopiesGoFirstThenCleanOnesAndThenDirtyOnesWhichAreWrittenBack() {
    use(builder().deviceBudget(3 * BLOCK));
    MirroredMemory dirty = block("dirty", 1);
    MirroredMemory clean = block("clean", 2);
    MirroredMemory stale = block("stale", 3);
    twice(dirty);
    readOnCard(clean);
    readOnCard(stale);
    stale.write().close();
    assertMoved(3 * BLOCK, 0);

    for (MirroredMemory victim : List.of(stale, clean, dirty)) {
      assertThat(isOnCard(victim)).isTrue();
      keep(gpu.allocateDevice(BLOCK));
      assertThat(isOnCard(victim)).isFalse();
      assertMoved(0, victim.equals(dirty) ? BLOCK : 0);
    }

    assertThat(evictions()).isEqualTo(3);
    assertThat(dirty.getFloat(0)).isEqualTo(2);
    assertMoved(0, 0);
  }

  @Test
  void aRepeatedScanKeepsPartOfItselfOnTheCard() {
    use(builder().deviceBudget(16 * BLOCK));
    List<MirroredMemory> all = blocks(48);
    for (int pass = 0; pass < 3; pass++) {
      all.forEach(this::readOnCard);
    }
    long before = evictions();

    all.forEach(this::readOnCard);

    assertThat(evictions() - before).isBetween(32L, 36L);
  }

  @Test
  void whatIsUsedOftenOutlastsWhatStreamsPast() {
    use(builder().deviceBudget(4 * BLOCK));
    MirroredMemory hot = block("hot", 1);
    List<MirroredMemory> all = blocks(24);

    for (int at = 0; at < all.size(); at++) {
      if (at % 2 == 0) {
        readOnCard(hot);
      }
      readOnCard(all.get(at));
    }

    assertMoved(25 * BLOCK, 0);
  }

  @Test
  void whatHasJustBeenPrefetchedIsNotTheNextToGo() {
    use(builder().deviceBudget(4 * BLOCK));
    List<MirroredMemory> all = blocks(12);

    for (int at = 0; at < 3 * all.size(); at++) {
      stream.prefetchToDevice(all.get((at + 1) % all.size()));
      assertThat(at == 0 || isOnCard(all.get(at % all.size()))).isTrue();
      readOnCard(all.get(at % all.size()));
    }
  }

  @Test
  void aCopyWithWorkInFlightChangesHandsAfterThatWorkAndTheHostDoesNotWait() {
    Simulator simulator = simulate(simulated().deviceBudget(BLOCK));
    List<MirroredMemory> all = blocks(4);

    try (Simulator.Pause pause = simulator.pause()) {
      all.forEach(this::twice);
      all.forEach(x -> newStream("other").blas().sscal(1, 5, x, 1));
      assertThat(evictions()).isEqualTo(7);
    }

    assertThat(all).map(x -> x.getFloat(0)).containsExactly(0f, 10f, 20f, 30f);
  }

  @Test
  void aCopyWhoseWorkIsHeldUpGoesLast() {
    Simulator simulator = simulate(simulated().deviceBudget(2 * BLOCK));
    GpuStream held = newStream("held");
    List<MirroredMemory> all = blocks(3);
    twice(all.get(1));

    try (Simulator.Pause pause = simulator.pause(held)) {
      held.copy(all.get(0), keep(gpu.allocateMapped(BLOCK)));

      assertThat(readOnCard(all.get(2))).isEqualTo(2);
    }
  }

  @Test
  void aLaunchWaitsForTheRoomOfClosedMemory() {
    Simulator simulator = simulate(simulated().deviceBudget(BLOCK));
    MirroredMemory next = block("next", 3);
    Task<Float> read;

    try (Simulator.Pause pause = simulator.pause()) {
      try (MirroredMemory first = block("first", 1)) {
        twice(first);
      }
      read = blocked(1, () -> readOnCard(next));
    }

    assertThat(read.join()).isEqualTo(3);
    assertThat(evictions()).isZero();
  }

  @Test
  void idleCopiesMakeRoomWhileClosedMemoryIsHeldUp() {
    Simulator simulator = simulate(simulated().deviceBudget(3 * BLOCK));
    GpuStream held = newStream("held");
    List<MirroredMemory> all = blocks(3);
    readOnCard(all.get(0));
    readOnCard(all.get(1));

    try (Simulator.Pause pause = simulator.pause(held)) {
      try (DeviceMemory closed = gpu.allocateDevice(BLOCK)) {
        held.fillFloats(closed, 1);
      }
      assertThat(readOnCard(all.get(2))).isEqualTo(2);
      keep(gpu.allocateDevice(BLOCK));
    }

    assertThat(evictions()).isEqualTo(2);
  }

  @Test
  void aStreamsScratchTakesACopysBlockInStreamOrder() {
    Simulator simulator = simulate(simulated().deviceBudget(BLOCK));
    MirroredMemory x = block("x", 4);
    MappedMemory seen = mapped("seen", 1);

    try (Simulator.Pause pause = simulator.pause()) {
      twice(x);
      try (DeviceMemory scratch = stream.allocateDevice(BLOCK)) {
        assertThat(gpu.stats().device().allocations()).isOne();
        stream.copy(scratch.slice(0, 4), seen);
      }
    }

    assertThat(List.of(x.getFloat(0), seen.getFloat(0))).containsExactly(8f, 0f);
  }

  @Test
  void aLaunchThatIsRefusedEvictsNothingForItsTable() {
    use(builder().deviceBudget(2 * BLOCK));
    GpuModule module = keep(gpu.compile("extern \"C\" __global__ void rows(float **rows) {}"));
    Kernel rows = SampleKernels.find(gpu, module, "rows", call -> {});
    List<MirroredMemory> all = blocks(2);
    all.forEach(this::twice);

    assertRefused(
        GpuOutOfMemoryException.class,
        () -> stream.launch(rows, ONE_THREAD, all),
        "needs 8208 B",
        "its tables");
    try (HostView view = all.get(0).read()) {
      assertRefused(
          AccessConflictException.class, () -> stream.launch(rows, ONE_THREAD, all.subList(0, 1)));
    }
    assertThat(evictions()).isZero();

    stream.launch(rows, ONE_THREAD, all.subList(0, 1));
    assertThat(evictions()).isPositive();
  }

  @Test
  void operandsThatJustFitTheBudgetRunWhateverTheirSizeClass() {
    use(builder().deviceBudget(3 * 5000));
    MirroredMemory x = sized("x", 5000, 2);
    MirroredMemory y = sized("y", 5000, 3);
    MirroredMemory result = sized("result", 5000, 0);
    twice(x);
    twice(y);

    blas.sdot(1, x, 1, y, 1, result);

    assertThat(result.getFloat(0)).isEqualTo(24);
  }

  @Test
  void operandsThatExceedTheBudgetAreRefusedWithNothingChanged() {
    use(builder().deviceBudget(3 * BLOCK));
    MirroredMemory resident = block("resident", 1);
    MirroredMemory x = sized("x", 2 * BLOCK, 2);
    MirroredMemory y = sized("y", 2 * BLOCK, 3);
    twice(resident);
    ByteBuffer buffer = y.asByteBuffer();
    String before = gpu.stats().toString();

    assertRefused(
        GpuOutOfMemoryException.class,
        () -> stream.copy(x.slice(0, 4), y.slice(0, 4)),
        "copy on stream \"default\" needs 16 KiB on the card at once",
        "\"x\" (mirrored, 8 KiB)",
        "\"y\" (mirrored, 8 KiB)",
        "the device budget is 12 KiB");
    assertRefused(GpuOutOfMemoryException.class, () -> gpu.allocateDevice(3 * BLOCK + 1));

    assertThat(gpu.stats()).hasToString(before);
    assertThat(buffer.getFloat(0)).isEqualTo(3);
  }

  @Test
  void graphsAndLoansKeepTheirCopiesAndARefusalNamesThem() {
    use(builder().deviceBudget(4 * BLOCK));
    MirroredMemory recorded = block("recorded", 1);
    MirroredMemory lent = block("lent", 2);
    MirroredMemory spare = block("spare", 3);
    MirroredMemory large = sized("large", 2 * BLOCK, 4);
    keep(gpu.allocateDevice(BLOCK));
    GpuGraph graph = keep(stream.record(() -> twice(recorded)));
    twice(spare);
    String[] keepers = {
      "Graphs, open or being recorded, keep 4 KiB of mirrored memory on the card: \"recorded\"",
      "Loans keep 4 KiB of mirrored memory on the card: \"lent\"",
    };

    stream.lend(
        List.of(Use.read(lent)),
        loan -> {
          assertRefused(GpuOutOfMemoryException.class, () -> twice(large), keepers);
          assertRefused(
              GpuOutOfMemoryException.class, () -> gpu.allocateDevice(2 * BLOCK), keepers);
        });
    assertThat(evictions()).isZero();
    twice(large);
    stream.replay(graph);
    assertThat(gpu.describe()).contains(recorded + ": open\n  device copy: kept by a graph");
    graph.close();
    keep(gpu.allocateDevice(3 * BLOCK));

    assertThat(List.of(recorded, spare, large)).map(x -> x.getFloat(0)).containsExactly(2f, 6f, 8f);
  }

  @Test
  void forgottenMemoryIsReclaimedBeforeWorkIsRefused() {
    use(builder().deviceBudget(BLOCK));
    MirroredMemory x = block("x", 3);
    gpu.allocateDevice(BLOCK);
    assertThat(readOnCard(x)).isEqualTo(3);

    gpu.allocateDevice(BLOCK);
    stream.upload(new float[] {4}, x.slice(0, 4));

    assertThat(x.getFloat(0)).isEqualTo(4);
  }

  @Test
  void threadsWhoseOperandsEachNeedMostOfTheBudgetAllFinish() {
    use(builder().deviceBudget(3 * BLOCK));
    List<Task<Float>> threads =
        IntStream.range(0, 3)
            .mapToObj(
                at -> {
                  MirroredMemory x = sized("x", BLOCK + 1024 * at, 1);
                  MirroredMemory y = block("y", 0);
                  GpuStream own = newStream("own");
                  return Task.call(
                      () -> {
                        for (int round = 0; round < 100; round++) {
                          own.blas().saxpy(1, 1, x, 1, y, 1);
                        }
                        return y.getFloat(0);
                      });
                })
            .toList();

    assertThat(threads).map(Task::join).containsOnly(100f);
  }

  @Test
  void aFailedWriteBackKeepsTheCopyAndAFaultLosesTheCard() {
    Simulator simulator = simulate(simulated().deviceBudget(BLOCK));
    MirroredMemory dirty = block("dirty", 1);
    MirroredMemory next = block("next", 2);
    twice(dirty);

    simulator.fail(Simulator.Call.COPY, 0);
    assertRefused(GpuException.class, () -> twice(next));
    assertThat(evictions()).isZero();
    assertThat(dirty.getFloat(0)).isEqualTo(2);

    twice(dirty);
    simulator.faultNextWork();
    assertRefused(DeviceLostException.class, () -> gpu.allocateDevice(BLOCK));
    assertRefused(DeviceLostException.class, () -> dirty.getFloat(0));
  }

  @Test
  void onALimitedCardAWriteBackIsWork() {
    simulate(simulated().simulatedCard(SimulatedCard.limited()).deviceBudget(2 * BLOCK));
    MirroredMemory dirty = block("dirty", 1);
    ManagedMemory global = managed("global", Attach.GLOBAL, 0);
    twice(dirty);
    readOnCard(block("clean", 1));

    try (HostView view = global.read()) {
      assertRefused(
          AccessConflictException.class, () -> gpu.allocateDevice(2 * BLOCK), "an eviction");
    }
    assertThat(evictions()).isZero();
    ByteBuffer buffer = global.asByteBuffer();
    try (DeviceMemory device = gpu.allocateDevice(2 * BLOCK)) {
      assertRevoked(buffer);
    }
    assertThat(dirty.getFloat(0)).isEqualTo(2);
  }

  @Test
  void theFlightRecorderSeesEachCopyAndEvictionWithItsCause(@TempDir Path folder) throws Exception {
    use(builder().deviceBudget(BLOCK));
    MirroredMemory x = block("x", 1);
    MirroredMemory y = block("y", 2);
    MappedMemory sum = mapped("sum", 0);
    Path file = folder.resolve("run.jfr");
    try (Recording recording = new Recording()) {
      recording.start();
      blas.sscal(2, 2, x.slice(8, 8), 1);
      blas.sasum(1, y, 1, sum);
      stream.fillFloats(y, 3);
      y.whenReadable().join();
      keep(gpu.allocateDevice(BLOCK));
      recording.dump(file);
    }

    List<RecordedEvent> events = RecordingFile.readAllEvents(file);
    assertThat(named(events, "MirrorCopy"))
        .allMatch(
            it ->
                it.getStackTrace().getFrames().stream()
                    .anyMatch(frame -> frame.getMethod().getName().startsWith("theFlight")))
        .map(it -> fields(it, "label", "to", "offset", "bytes", "cause"))
        .containsExactlyInAnyOrder(
            "x, device, 8, 8, sscal on stream \"default\"",
            "x, host, 8, 8, an eviction for sasum on stream \"default\"",
            "y, device, 0, 4, sasum on stream \"default\"",
            "y, host, 0, 4096, whenReadable");
    assertThat(named(events, "Eviction"))
        .map(it -> fields(it, "label", "bytes", "cause"))
        .containsExactlyInAnyOrder(
            "x, 4096, sasum on stream \"default\"", "y, 4096, an allocation of 4 KiB");
  }

  private static String fields(RecordedEvent event, String... names) {
    return String.join(
        ", ",
        List.of(names).stream().map(name -> String.valueOf(event.<Object>getValue(name))).toList());
  }
}
