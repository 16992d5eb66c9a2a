package dev.unibuf.tests.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AccessConflictException;
import dev.unibuf.Attach;
import dev.unibuf.DeviceMemory;
import dev.unibuf.GpuInterruptedException;
import dev.unibuf.GpuStream;
import dev.unibuf.HostRegion;
import dev.unibuf.HostView;
import dev.unibuf.MappedMemory;
import dev.unibuf.Simulator;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Task;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The host waits for conflicting work, and for no other. */
class WaitingTest extends GpuSuite {
  static Stream<Named<Function<HostRegion, Float>>> readers() {
    return Stream.of(
        Named.of("asByteBuffer", x -> x.asByteBuffer().getFloat()),
        Named.of("getFloat", x -> x.getFloat(0)),
        Named.of("read", x -> firstOf(x.read())),
        Named.of("readShared", x -> firstOf(x.readShared())),
        Named.of("write", x -> firstOf(x.write())),
        Named.of("writeShared", x -> firstOf(x.writeShared(PATIENCE))));
  }

  private static float firstOf(HostView view) {
    try (view) {
      return view.floats().get(0);
    }
  }

  @ParameterizedTest
  @MethodSource("readers")
  void everyWayInSeesWhatLateWorkWrote(Function<HostRegion, Float> reader) {
    for (HostRegion x : List.of(mapped("mapped", 1), managed("managed", Attach.GLOBAL, 1))) {
      delay(stream);
      blas.sscal(1, 2, x, 1);
      assertThat(reader.apply(x)).isEqualTo(2);
    }
  }

  @Test
  void aReadStraightAfterALaunchIsNeverStale() {
    MappedMemory one = mapped("one", 1);
    MappedMemory count = mapped("count", 0);
    for (int i = 1; i <= 1000; i++) {
      blas.saxpy(1, 1, one, 1, count, 1);
      assertThat(count.getFloat(0)).isEqualTo(i);
    }
  }

  @Test
  void aWriteWaitsForWorkThatReads() {
    MappedMemory source = mapped("source", 1);
    MappedMemory target = mapped("target", 0);
    delay(stream);
    stream.copy(source, target);

    source.setFloat(0, 9);

    assertThat(target.getFloat(0)).isEqualTo(1);
  }

  @Test
  void theHostDoesNotWaitForReadsOrForOtherBytes() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 1, 2, 3);
    try (Simulator.Pause pause = simulator.pause()) {
      stream.copy(Floats.slice(x, 0, 1), Floats.slice(x, 1, 1));

      assertThat(firstOf(Floats.slice(x, 0, 1).read(Duration.ZERO))).isEqualTo(1);
      assertThat(firstOf(Floats.slice(x, 2, 1).write(Duration.ZERO))).isEqualTo(3);
      assertThat(Floats.slice(x, 0, 1).tryWrite()).isEmpty();
      assertThat(Floats.slice(x, 1, 1).tryRead()).isEmpty();
    }
  }

  @Test
  void theHostDoesNotWaitForWorkQueuedAfterTheConflict() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 1);
    MappedMemory later = mapped("later", 1);
    Simulator.Pause first = simulator.pause(stream);
    blas.sscal(1, 2, x, 1);
    GpuStream held = newStream("held");
    try (Simulator.Pause second = simulator.pause(held)) {
      held.blas().sscal(1, 2, later, 1);
      blas.sscal(1, 2, later, 1);
      first.close();

      assertThat(firstOf(x.read(PATIENCE))).isEqualTo(2);
      assertThat(later.tryRead()).isEmpty();
    }
  }

  @Test
  void aLaterReadOrANarrowerWriteDoesNotHideAnEarlierWrite() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 1, 2);
    try (Simulator.Pause pause = simulator.pause()) {
      blas.sscal(2, 2, x, 1);
      stream.copy(x, mapped("copy", 0, 0));
      blas.sscal(1, 2, x, 1);

      assertThat(Floats.slice(x, 1, 1).tryRead()).isEmpty();
    }
  }

  @Test
  void aViewCountsAsOpenWhileItWaits() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 1);
    Task<float[]> reader;
    try (Simulator.Pause pause = simulator.pause()) {
      blas.sscal(1, 2, x, 1);
      reader = blocked(1, () -> Floats.read(x));

      assertRefused(AccessConflictException.class, () -> blas.sscal(1, 5, x, 1), "open read view");
      assertRefused(AccessConflictException.class, x::write, "open read view");
    }
    assertThat(reader.join()).containsExactly(2);
  }

  @Test
  void aViewThatGivesUpLeavesNoClaimAndRevokesNothing() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 1, 2);
    ByteBuffer tail = Floats.slice(x, 1, 1).asByteBuffer();
    Duration brief = Duration.ofMillis(1);
    try (Simulator.Pause pause = simulator.pause()) {
      blas.sscal(1, 2, x, 1);
      String before = gpu.describe();

      assertThat(x.tryRead()).isEmpty();
      assertThat(x.tryWrite()).isEmpty();
      assertRefused(AccessConflictException.class, () -> x.read(brief), "timed out", "\"x\"");
      assertRefused(AccessConflictException.class, () -> x.write(brief), "timed out");
      assertRefused(AccessConflictException.class, () -> x.readShared(brief), "timed out");
      assertRefused(AccessConflictException.class, () -> x.writeShared(brief), "timed out");

      assertThat(gpu.describe()).isEqualTo(before);
      assertThat(tail.getFloat(0)).isEqualTo(2);
    }
  }

  @Test
  void tryingSucceedsOnceTheWorkIsDoneThoughNobodyWaitedForIt() {
    MappedMemory x = mapped("x", 1);
    blas.sscal(1, 2, x, 1);

    Optional<HostView> view = x.tryRead();
    while (view.isEmpty() && !Thread.currentThread().isInterrupted()) {
      view = x.tryRead();
    }

    assertThat(firstOf(view.orElseThrow())).isEqualTo(2);
  }

  @Test
  void anInterruptEndsAWaitAndLeavesTheWorkAndTheFlag() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 1);
    try (Simulator.Pause pause = simulator.pause()) {
      blas.sscal(1, 2, x, 1);
      Task<Boolean> waiter =
          blocked(
              1,
              () -> {
                assertRefused(GpuInterruptedException.class, x::read, "interrupted");
                return Thread.interrupted();
              });

      waiter.interrupt();

      assertThat(waiter.join()).isTrue();
      assertThat(gpu.describe()).doesNotContain("view");
    }
    assertThat(x.getFloat(0)).isEqualTo(2);
  }

  @Test
  void synchronizeWaitsForAllOfItsOwnStreamOnly() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 1);
    GpuStream other = newStream("other");
    try (Simulator.Pause pause = simulator.pause(stream)) {
      blas.sscal(1, 2, x, 1);
      other.blas().sscal(1, 2, mapped("y", 1), 1);

      assertThat(other.synchronize(PATIENCE)).isTrue();
      assertThat(stream.synchronize(Duration.ofMillis(1))).isFalse();
    }
    stream.synchronize();
    assertThat(firstOf(x.tryRead().orElseThrow())).isEqualTo(2);
  }

  @Test
  void finishedWorkIsNotMistakenForTheWorkThatReusesItsEvents() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", new float[200]);
    MappedMemory one = mapped("one", 1);
    for (int round = 0; round < 3; round++) {
      try (Simulator.Pause pause = simulator.pause()) {
        for (int i = 0; i < 200; i++) {
          blas.saxpy(1, 1, one, 1, Floats.slice(x, i, 1), 1);
        }
        for (int i = 0; i < 200; i++) {
          assertThat(Floats.slice(x, i, 1).tryRead()).isEmpty();
        }
      }
      assertThat(Floats.read(x)).containsOnly(round + 1);
    }
  }

  @Test
  void aPauseHoldsNoStreamThatNeedsOnlyEarlierWorkOnDeviceMemory() {
    Simulator simulator = simulate();
    DeviceMemory x = keep(gpu.allocateDevice(Float.BYTES));
    DeviceMemory y = keep(gpu.allocateDevice(Float.BYTES));
    stream.copy(x, y);
    stream.synchronize();
    stream.fillFloats(x, 7);
    keep(simulator.pause(stream));
    stream.fillFloats(y, 8);
    float[] seen = new float[1];
    newStream("other").download(x, seen);
    assertThat(seen).containsExactly(7);
  }
}
