package dev.unibuf.tests.memory;

import static dev.unibuf.tests.support.SampleKernels.ONE_THREAD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AccessConflictException;
import dev.unibuf.Attach;
import dev.unibuf.Box;
import dev.unibuf.DeviceLostException;
import dev.unibuf.Extent;
import dev.unibuf.GpuException;
import dev.unibuf.GpuGraph;
import dev.unibuf.GpuInterruptedException;
import dev.unibuf.GpuStream;
import dev.unibuf.HostRegion;
import dev.unibuf.HostView;
import dev.unibuf.Kernel;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.MirroredMemory;
import dev.unibuf.SimulatedCard;
import dev.unibuf.Simulator;
import dev.unibuf.Use;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.MirroredSuite;
import dev.unibuf.tests.support.SampleKernels;
import dev.unibuf.tests.support.SmallPieces;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What mirrored memory copies, and when. */
class MirroredTest extends MirroredSuite {
  @Test
  void tenPassesCostOneCopyInAndAReadFetchesOnlyItsBytes() {
    Kernel add = new SampleKernels(gpu).add;
    MirroredMemory x = mirrored("x", 1, 2, 3, 4);
    assertThat(gpu.stats().device().reservedBytes()).isZero();

    for (int pass = 0; pass < 10; pass++) {
      stream.launch(add, ONE_THREAD, x, 4, 1f);
    }

    assertMoved(16, 0);
    assertThat(Floats.read(x)).containsExactly(11, 12, 13, 14);
    assertThat(Floats.read(x)).containsExactly(11, 12, 13, 14);
    assertMoved(0, 16);
    assertThat(blas.sasum(4, x, 1)).isEqualTo(50);
    assertThat(x.tryRead()).hasValueSatisfying(HostView::close);
    assertMoved(0, 0);
  }

  @Test
  void aSliceHasAFreshnessOfItsOwn() {
    MirroredMemory x = keep(gpu.allocateMirrored(MIB));
    blas.sscal(MIB / 4, 2, x, 1);
    assertMoved(MIB, 0);

    x.setFloat(400, 3);
    x.put(404, new float[] {4});
    x.setFloat(800_000, 5);
    blas.sscal(MIB / 4, 2, x, 1);

    assertMoved(12, 0);
    assertThat(Floats.read(Floats.slice(x, 99, 4))).containsExactly(0, 6, 8, 0);
    assertThat(x.getFloat(800_000)).isEqualTo(10);
  }

  @Test
  void aLoopOfSingleReadsIsNotACopyEach() {
    MirroredMemory x = keep(gpu.allocateMirrored(MIB));
    stream.fillFloats(x, 7);
    stream.synchronize();

    assertThat(x.getFloat(64 * KIB + 8)).isEqualTo(7);
    assertMoved(0, 64 * KIB);
    for (int at = 64 * KIB; at < 128 * KIB; at += 4) {
      assertThat(x.getFloat(at)).isEqualTo(7);
    }
    assertMoved(0, 0);
  }

  @Test
  void aFetchIsNotWidenedToBytesWithWorkOrALoanOnThem() {
    Simulator simulator = simulate();
    GpuStream held = newStream("held");
    MirroredMemory x = keep(gpu.allocateMirrored(128 * KIB));
    stream.fillFloats(x, 7);
    stream.synchronize();

    try (Simulator.Pause pause = simulator.pause(held)) {
      held.fillFloats(x.slice(4 * KIB, 4), 8);
      assertThat(x.getFloat(0)).isEqualTo(7);
      assertMoved(0, 4 * KIB);
    }
    stream.lend(List.of(Use.read(x.slice(65 * KIB, 4))), loan -> x.getFloat(64 * KIB));

    assertMoved(0, KIB);
    assertThat(x.getFloat(4 * KIB)).isEqualTo(8);
  }

  @Test
  void whatWritesEveryByteFetchesNone() {
    MirroredMemory x = mirrored("x", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
    MappedMemory source = mapped("source", 30, 40);
    Kernel multiply = new SampleKernels(gpu).multiply;

    stream.fillFloats(Floats.slice(x, 0, 2), 10);
    stream.copy(source, Floats.slice(x, 2, 2));
    stream.upload(new float[] {50, 60}, Floats.slice(x, 4, 2));
    stream.copyBox(source, Box.of(Floats.slice(x, 6, 2), Extent.of(4, 2), 4));
    Use last = Use.overwrite(Floats.slice(x, 9, 1));
    stream.launch(multiply, ONE_THREAD, Use.read(source), Use.read(source), last, 1);
    try (HostView view = Floats.slice(x, 0, 1).overwrite()) {
      view.floats().put(-1);
    }

    assertMoved(0, 0);
    assertThat(Floats.read(x)).containsExactly(-1, 10, 30, 40, 50, 60, 30, 40, 9, 900);
  }

  @Test
  void whatWritesOnlySomeBytesKeepsTheRest() {
    MirroredMemory x = mirrored("x", 1, 2, 3, 4, 5, 6, 7, 8, 9);
    MappedMemory source = mapped("source", 30, 40);

    stream.launch(new SampleKernels(gpu).add, ONE_THREAD, Use.write(Floats.slice(x, 0, 3)), 1, 9f);
    blas.scopy(2, source, 1, Floats.slice(x, 3, 3), 2);
    stream.copyBox(source, Box.of(Floats.slice(x, 6, 3), Extent.of(4, 2), 8));

    assertThat(Floats.read(x)).containsExactly(10, 2, 3, 30, 5, 40, 30, 8, 40);
  }

  @Test
  void bytesThatALaunchOverwritesAndAlsoReadsAreFetched() {
    MirroredMemory x = mirrored("x", 3);

    stream.launch(
        new SampleKernels(gpu).multiply, ONE_THREAD, Use.read(x), Use.read(x), Use.overwrite(x), 1);

    assertThat(x.getFloat(0)).isEqualTo(9);
  }

  @Test
  void theSimulatorMakesGarbageOfWhatAnOverwriteLeavesUnwritten() {
    simulate();
    Kernel add = new SampleKernels(gpu).add;
    MirroredMemory x = mirrored("x", 1, 1, 1, 1, 1);
    MappedMemory other = mapped("other", 1);
    blas.sscal(5, 1, x, 1);

    Floats.slice(x, 0, 1).overwrite().close();
    stream.launch(add, ONE_THREAD, Use.overwrite(Floats.slice(x, 1, 1)), 0, 0f);
    stream.lend(List.of(Use.overwrite(Floats.slice(x, 2, 1))), loan -> {});
    Use recorded = Use.overwrite(Floats.slice(x, 3, 1));
    stream.replay(keep(stream.record(() -> stream.launch(add, ONE_THREAD, recorded, 0, 0f))));
    other.overwrite().close();
    stream.launch(add, ONE_THREAD, Use.overwrite(other), 0, 0f);

    float garbage = Float.intBitsToFloat(0xFBFBFBFB);
    assertThat(Floats.read(x)).containsExactly(garbage, garbage, garbage, garbage, 1);
    assertThat(other.getFloat(0)).isEqualTo(1);
  }

  @Test
  void aReplayFetchesWhatItReadsBeforeItOverwritesIt() {
    MirroredMemory in = mirrored("in", 1, 2);
    MirroredMemory out = mirrored("out", 0, 0);
    GpuGraph graph =
        keep(
            stream.record(
                () -> {
                  stream.copy(in, out);
                  stream.fillFloats(in, 5);
                  blas.saxpy(2, 1, in, 1, out, 1);
                }));
    assertMoved(0, 0);

    for (int round = 1; round < 3; round++) {
      in.put(0, new float[] {round, -round});
      out.put(0, new float[] {100, 100});
      stream.replay(graph);

      assertMoved(8, 0);
      assertThat(Floats.read(out)).containsExactly(5 + round, 5 - round);
      assertMoved(0, 8);
    }
  }

  @Test
  void aPointerJustPastTheEndBelongsToTheSameCopy() {
    assumeKernelsRun();
    String source =
        "extern \"C\" __global__ void count(float *from, float *to) { *from = to - from; }";
    MirroredMemory x = keep(gpu.allocateMirrored(512));

    stream.launch(keep(gpu.compile(source)).kernel("count"), ONE_THREAD, x, x.slice(512, 0));

    assertThat(x.getFloat(0)).isEqualTo(128);
  }

  @Test
  void aBufferSeesTheHostsCopyUntilTheGpuNeedsIt() {
    MirroredMemory x = mirrored("x", 1, 2);
    blas.sscal(2, 2, x, 1);

    ByteBuffer buffer = x.asByteBuffer();
    buffer.putFloat(0, buffer.getFloat(4) + 1);

    assertThat(blas.sasum(2, x, 1)).isEqualTo(9);
    assertRevoked(buffer);
  }

  @Test
  void aReadWaitsNeitherForLaterWorkNorBehindAnotherStreamsCopy() {
    Simulator simulator = simulate();
    GpuStream held = newStream("held");
    MirroredMemory early = mirrored("early", 1);
    MirroredMemory late = mirrored("late", 2);
    MirroredMemory other = mirrored("other", 3);
    held.blas().sscal(1, 10, early, 1);

    try (Simulator.Pause pause = simulator.pause(held)) {
      held.blas().sscal(1, 10, late, 1);
      CompletableFuture<Void> stuck = late.whenReadable();
      blas.sscal(1, 10, other, 1);

      other.whenReadable().join();
      assertThat(early.getFloat(0)).isEqualTo(10);
      assertThat(stuck).isNotDone();
    }
    assertThat(List.of(late.getFloat(0), other.getFloat(0))).containsExactly(20f, 30f);
  }

  @Test
  void aCopyOfManySlicesDoesNotTieEachToTheWritersOfTheOthers() {
    Simulator simulator = simulate();
    GpuStream held = newStream("held");
    MirroredMemory x = mirrored("x", 0, 0, 0);
    stream.fillFloats(x, 1);

    try (Simulator.Pause pause = simulator.pause(held)) {
      held.fillFloats(Floats.slice(x, 1, 1), 2);
      assertThat(x.tryRead()).isEmpty();

      assertThat(List.of(x.getFloat(0), x.getFloat(8))).containsOnly(1f);
    }
    assertThat(Floats.read(x)).containsExactly(1, 2, 1);
    assertMoved(0, 12);
  }

  @Test
  void aReadIsNotHeldUpHoweverManyOtherCopiesAre() {
    Simulator simulator = simulate();
    GpuStream held = newStream("held");
    MirroredMemory x = keep(gpu.allocateMirrored(400));
    MirroredMemory other = mirrored("other", 0);

    try (Simulator.Pause pause = simulator.pause(held)) {
      for (int at = 0; at < 100; at++) {
        held.fillFloats(Floats.slice(x, at, 1), at);
      }
      for (int at = 99; at >= 0; at--) {
        held.prefetchToHost(Floats.slice(x, at, 1));
      }
      stream.fillFloats(other, 5);
      stream.fillFloats(mapped("later", 0), 6);

      assertThat(other.getFloat(0)).isEqualTo(5);
    }
    assertThat(x.getFloat(396)).isEqualTo(99);
  }

  @Test
  void anUploadDoesNotWaitForTheStreamsEarlierWork() {
    Simulator simulator = simulate();
    GpuStream held = newStream("held");
    MirroredMemory x = mirrored("x", 1, 2);

    try (Simulator.Pause pause = simulator.pause(held)) {
      held.copy(x, mapped("y", 0, 0));

      assertThat(blas.sasum(2, x, 1)).isEqualTo(3);
      assertThat(x.tryRead()).hasValueSatisfying(HostView::close);
      assertThat(x.tryWrite()).isEmpty();
    }
    assertMoved(8, 0);
  }

  @Test
  void triesFuturesAndPrefetchesStartTheCopyEarly() {
    MirroredMemory x = keep(gpu.allocateMirrored(4 * 256 * KIB));
    HostRegion[] parts = new HostRegion[4];
    Arrays.setAll(parts, at -> x.slice(at * 256L * KIB, 256 * KIB));
    assertThat(stream.prefetchToDevice(x)).isTrue();
    assertMoved(MIB, 0);
    blas.sscal(MIB / 4, 2, x, 1);

    parts[0].tryRead().ifPresent(HostView::close);
    parts[1].tryWrite().ifPresent(HostView::close);
    parts[2].whenReadable().join();
    assertThat(parts[2].tryRead()).hasValueSatisfying(HostView::close);
    assertThat(stream.prefetchToHost(parts[3])).isTrue();
    stream.synchronize();
    assertThat(parts[3].tryRead()).hasValueSatisfying(HostView::close);

    assertMoved(0, MIB);
    assertThat(stream.prefetchToHost(x.slice(0, 0))).isFalse();
  }

  @Test
  void aCallThatIsRefusedOrTimesOutMovesAndMarksNothing() {
    Simulator simulator = simulate();
    MirroredMemory x = mirrored("x", 1, 2);
    MirroredMemory y = mirrored("y", 3, 4);
    try (HostView view = y.read()) {
      assertRefused(AccessConflictException.class, () -> stream.copy(x, y));
    }
    assertMoved(0, 0);
    assertThat(gpu.stats().device().reservedBytes()).isZero();

    try (Simulator.Pause pause = simulator.pause()) {
      blas.saxpy(2, 1, x, 1, y, 1);
      assertRefused(AccessConflictException.class, () -> x.write(Duration.ZERO), "timed out");
      Thread.currentThread().interrupt();
      assertRefused(GpuInterruptedException.class, y::overwrite);
      assertThat(Thread.interrupted()).isTrue();
    }
    assertMoved(16, 0);
    assertThat(blas.sasum(2, x, 1)).isEqualTo(3);
    assertThat(Floats.read(y)).containsExactly(4, 6);
    assertMoved(0, 8);
  }

  @Test
  void aFailedCopyOrOverwriteLeavesNoStaleBytesMarkedFresh() {
    Simulator simulator = simulate();
    MirroredMemory x = mirrored("x", 1, 2, 3);

    simulator.fail(Simulator.Call.FILL, 0);
    assertRefused(GpuException.class, () -> stream.fillFloats(x, 9));
    simulator.fail(Simulator.Call.COPY, 0);
    assertRefused(GpuException.class, () -> blas.sscal(3, 2, x, 1));
    blas.sscal(3, 2, x, 1);
    x.setFloat(4, 5);
    simulator.fail(Simulator.Call.COPY, 1);
    assertRefused(GpuException.class, x::read);

    assertThat(Floats.read(x)).containsExactly(2, 5, 6);
    assertMoved(12, 8);
  }

  @Test
  void anUploadThatFailsHalfWayChangesOnlyThePiecesThatItQueued() {
    Simulator simulator = simulate();
    SmallPieces.on(gpu);
    int size = 4 * SmallPieces.BYTES;
    MirroredMemory x = keep(gpu.allocateMirrored(size));
    byte[] ones = new byte[size];
    Arrays.fill(ones, (byte) 1);

    simulator.fail(Simulator.Call.COPY, 1);
    assertRefused(
        GpuException.class, () -> stream.upload(ByteBuffer.allocateDirect(size).put(0, ones), x));

    byte[] seen = new byte[size];
    x.get(0, seen);
    Arrays.fill(ones, SmallPieces.BYTES, size, (byte) 0);
    assertThat(seen).isEqualTo(ones);
  }

  @Test
  void aFaultInAFetchIsNeverReadAsGood() {
    Simulator simulator = simulate();
    MirroredMemory x = mirrored("x", 1, 2);
    blas.sscal(2, 2, x, 1);

    simulator.faultNextWork();

    assertRefused(DeviceLostException.class, x::read);
    assertRefused(DeviceLostException.class, () -> x.getFloat(4));
  }

  @Test
  void onALimitedCardItsCopiesAreWork() {
    simulate(SimulatedCard.limited());
    MirroredMemory x = mirrored("x", 1, 2);
    ManagedMemory global = managed("global", Attach.GLOBAL, 0);
    blas.sscal(2, 2, x, 1);

    try (HostView view = global.read()) {
      assertRefused(AccessConflictException.class, x::read, "the copy of \"x\"", "\"global\"");
    }
    ByteBuffer buffer = global.asByteBuffer();
    assertThat(Floats.read(x)).containsExactly(2, 4);
    assertRevoked(buffer);
    try (HostView view = global.read()) {
      assertThat(x.getFloat(0)).isEqualTo(2);
    }
  }

  @Test
  void describeAndHexDumpSayWhereEachRangeIsFresh() {
    MirroredMemory x = mirrored("x", 1, 2, 3, 4);
    assertThat(gpu.describe()).contains("\"x\" (mirrored, 16 B)", "device copy: none");

    stream.fillFloats(Floats.slice(x, 0, 1), 5);
    blas.sasum(2, Floats.slice(x, 1, 2), 1);

    assertThat(gpu.describe())
        .contains("mirrored memory: 8 B copied to the device, 0 B to the host, 0 eviction(s)")
        .contains("fresh on the device: bytes [0, 4)\n")
        .contains("fresh on both: bytes [4, 12)\n")
        .contains("fresh on the host: bytes [12, 16)\n");
    assertThat(x.hexDump()).endsWith("it is fresh only on the card, and a read would fetch it");
    assertThat(Floats.slice(x, 1, 1).hexDump()).endsWith("00 00 00 40");
  }

  @Test
  void neitherCopyCanBeWrappedOrRegisteredAsOtherMemory() {
    MirroredMemory x = mirrored("x", 1, 2);

    stream.lend(
        List.of(Use.read(x)),
        loan ->
            assertRefused(
                IllegalArgumentException.class, () -> gpu.wrapMemory(loan.address(x), 4), "\"x\""));
    assertRefused(IllegalArgumentException.class, () -> gpu.register(x.asByteBuffer()), "\"x\"");
  }
}
