package dev.unibuf.foreign;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.unibuf.AccessConflictException;
import dev.unibuf.AllocationOptions;
import dev.unibuf.Gpu;
import dev.unibuf.MappedMemory;
import dev.unibuf.MirroredMemory;
import dev.unibuf.RegisteredMemory;
import dev.unibuf.junit.GpuTest;
import dev.unibuf.junit.OnEachSimulatedCard;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

class SegmentsTest {
  private static final long LARGE = 2_384_040_000L;
  private static final long FAR = 2_300_000_000L;

  @GpuTest
  void oneSegmentCoversMoreThanTwoGibibytes(Gpu gpu) {
    try (MappedMemory memory =
        gpu.allocateMapped(LARGE, AllocationOptions.defaults().withoutZeroing())) {
      try (SegmentView view = Segments.write(memory)) {
        assertThat(view.segment().byteSize()).isEqualTo(LARGE);
        view.segment().set(JAVA_LONG, FAR, 7);
      }
      gpu.stream().copy(memory.slice(FAR, 8), memory.slice(FAR + 8, 8));
      try (SegmentView view = Segments.read(memory.slice(8, LARGE - 8))) {
        assertThat(view.segment().get(JAVA_LONG, FAR)).isEqualTo(7);
      }
    }
  }

  @GpuTest
  void aSegmentOfMirroredMemoryIsFetchedUnlessItIsOverwritten(Gpu gpu) {
    try (MirroredMemory memory = gpu.allocateMirrored(8)) {
      gpu.stream().fillInts(memory, 1);
      try (SegmentView view = Segments.overwrite(memory.slice(0, 4))) {
        view.segment().set(JAVA_INT, 0, 2);
      }
      try (SegmentView view = Segments.read(memory)) {
        assertThat(view.segment().toArray(JAVA_INT)).containsExactly(2, 1);
      }
      assertThat(gpu.stats().mirrored().bytesToHost()).isEqualTo(4);
    }
  }

  @GpuTest
  void aViewRefusesWorkAndItsSlicesAreRevokedWithIt(Gpu gpu) {
    try (MappedMemory memory = gpu.allocateMapped(16)) {
      MemorySegment slice;
      try (SegmentView view = Segments.read(memory)) {
        slice = view.segment().asSlice(4);
        assertThat(slice.isReadOnly()).isTrue();
        assertThatThrownBy(() -> gpu.stream().fillInts(memory, 1))
            .isInstanceOf(AccessConflictException.class);
      }
      assertThatIllegalStateException().isThrownBy(() -> slice.get(JAVA_INT, 0));
    }
  }

  @GpuTest
  void onlyASharedViewServesOtherThreads(Gpu gpu) {
    try (MappedMemory memory = gpu.allocateMapped(4)) {
      try (SegmentView view = Segments.write(memory)) {
        assertThatThrownBy(
                CompletableFuture.runAsync(() -> view.segment().set(JAVA_INT, 0, 1))::join)
            .hasCauseInstanceOf(WrongThreadException.class);
      }
      try (SegmentView view = Segments.writeShared(memory)) {
        CompletableFuture.runAsync(() -> view.segment().set(JAVA_INT, 0, 2)).join();
      }
      try (SegmentView view = Segments.readShared(memory)) {
        assertThat(CompletableFuture.supplyAsync(() -> view.segment().get(JAVA_INT, 0)).join())
            .isEqualTo(2);
      }
    }
  }

  @OnEachSimulatedCard
  void workInFlightKeepsViewsOut(Gpu gpu) {
    try (MappedMemory memory = gpu.allocateMapped(4)) {
      try (var _ = gpu.simulator().pause()) {
        gpu.stream().fillInts(memory, 5);
        assertThat(Segments.tryRead(memory)).isEmpty();
        assertThat(Segments.tryWrite(memory)).isEmpty();
        assertThatThrownBy(() -> Segments.read(memory, Duration.ZERO))
            .isInstanceOf(AccessConflictException.class);
      }
      gpu.stream().synchronize();
      try (SegmentView view = Segments.tryWrite(memory).orElseThrow()) {
        assertThat(view.segment().get(JAVA_INT, 0)).isEqualTo(5);
        assertThat(view.segment().isReadOnly()).isFalse();
      }
    }
  }

  @GpuTest
  void aRegisteredSegmentIsWrittenInPlacePastTwoGibibytes(Gpu gpu) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment own = arena.allocate(LARGE, 4096);
      try (RegisteredMemory memory = Segments.register(gpu, own, "own")) {
        assertThat(memory.byteSize()).isEqualTo(LARGE);
        gpu.stream().fillLongs(memory.slice(FAR, 8), 9);
        gpu.stream().synchronize();
        assertThat(own.get(JAVA_LONG, FAR)).isEqualTo(9);
      }
      gpu.trim();
      assertThat(gpu.stats().pinned().reservedBytes()).isZero();
    }
  }

  @GpuTest
  void heapFreedAndGuardedSegmentsCannotBeRegistered(Gpu gpu) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Segments.register(gpu, MemorySegment.ofArray(new int[4])))
        .withMessageContaining("native segment");
    MemorySegment freed;
    try (Arena arena = Arena.ofConfined()) {
      freed = arena.allocate(64);
    }
    assertThatIllegalStateException().isThrownBy(() -> Segments.register(gpu, freed));
    try (MappedMemory memory = gpu.allocateMapped(64, AllocationOptions.labelled("ours"));
        SegmentView view = Segments.write(memory)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Segments.register(gpu, view.segment()))
          .withMessageContaining("\"ours\"");
    }
  }
}
