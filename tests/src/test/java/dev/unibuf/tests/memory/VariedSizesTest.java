package dev.unibuf.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AllocationOptions;
import dev.unibuf.DeviceMemory;
import dev.unibuf.Gpu;
import dev.unibuf.HostView;
import dev.unibuf.MappedMemory;
import dev.unibuf.Memory;
import dev.unibuf.MemoryStats;
import dev.unibuf.SimulatedCard;
import dev.unibuf.Simulator;
import dev.unibuf.tests.support.Addresses;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Kind;
import dev.unibuf.tests.support.PropertyChange;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Blocks serve other sizes, as far as that strands little memory. */
class VariedSizesTest extends GpuSuite {
  private static final AllocationOptions UNZEROED = AllocationOptions.defaults().withoutZeroing();

  @ParameterizedTest
  @EnumSource(names = {"MAPPED", "WRITE_COMBINED"})
  void aPinnedBlockIsSplitAndMergesAgain(Kind kind) {
    kind.allocate(gpu, 8 * MIB).close();
    List<Memory> parts = new ArrayList<>();
    for (int mib : new int[] {1, 3, 2, 2}) {
      parts.add(kind.allocate(gpu, (long) mib * MIB));
    }
    assertThat(kind.usage(gpu).cachedBytes()).isZero();

    List.of(1, 3, 0, 2).forEach(part -> parts.get(part).close());
    keep(kind.allocate(gpu, 8 * MIB));

    assertThat(kind.usage(gpu).peakBytes()).isEqualTo(8 * MIB);
  }

  @Test
  void aSlabGoesBackOnlyOnceItIsEmpty() {
    gpu.allocateMapped(8 * MIB).close();
    MappedMemory part = gpu.allocateMapped(MIB);
    gpu.trim();
    assertThat(gpu.stats().pinned().reservedBytes()).isEqualTo(8 * MIB);
    assertThat(gpu.stats().pinned().cachedBytes()).isEqualTo(7 * MIB);

    part.close();
    gpu.trim();

    assertThat(gpu.stats().pinned().reservedBytes()).isZero();
  }

  @Test
  void aViewKeepsItsSlabPastTheClosingOfTheGpu() {
    gpu.allocateMapped(8 * MIB).close();
    try (HostView view = gpu.allocateMapped(MIB).write()) {
      gpu.close();
      assertThat(view.ints().put(1000, 7).get(1000)).isEqualTo(7);
    }
  }

  /** {@code cuIpcGetMemHandle} exports an allocation from its first byte, whatever it is given. */
  @Test
  void deviceMemoryTakesALargerBlockWhole() {
    long start;
    try (DeviceMemory large = gpu.allocateDevice(8 * MIB, UNZEROED)) {
      start = Addresses.of(large, stream);
      stream.synchronize();
    }

    assertThat(Addresses.of(keep(gpu.allocateDevice(MIB)), stream)).isEqualTo(start);
    assertThat(gpu.stats().device().cachedBytes()).isZero();
  }

  @ParameterizedTest
  @EnumSource(names = {"MAPPED", "DEVICE"})
  void aFarSmallerRequestLeavesALargeBlockAlone(Kind kind) {
    kind.allocate(gpu, 32 * MIB, UNZEROED).close();
    keep(kind.allocate(gpu, 256));
    keep(kind.allocate(gpu, 128 * KIB));

    gpu.trim();

    assertThat(kind.usage(gpu).reservedBytes()).isLessThan(MIB);
  }

  @Test
  void whatLargerBlocksStrandIsASmallPartOfTheCard() {
    simulate(SimulatedCard.full().withTotalMemory(64 * MIB));
    for (int i = 0; i < 16; i++) {
      gpu.allocateDevice(2 * MIB, UNZEROED).close();
      keep(gpu.allocateDevice(MIB / 4, UNZEROED));
    }

    assertThat(keep(gpu.allocateDevice(58 * MIB, UNZEROED)).isOpen()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"MAPPED", "DEVICE"})
  void sizesThatVaryHoldLittleMoreThanIsAskedFor(Kind kind) {
    SplittableRandom random = new SplittableRandom(1);
    Deque<Memory> live = new ArrayDeque<>();
    long mostAsked = 0;
    for (int i = 0; i < 500; i++) {
      if (live.size() == 8) {
        live.remove().close();
      }
      long size = (long) (64 * KIB * Math.pow(64, random.nextDouble()));
      live.add(keep(kind.allocate(gpu, size, UNZEROED)));
      mostAsked = Math.max(mostAsked, kind.usage(gpu).requestedBytes());
    }

    assertThat(kind.usage(gpu).peakBytes()).isLessThan(2 * mostAsked);
  }

  @ParameterizedTest
  @EnumSource(names = {"MAPPED", "DEVICE"})
  void idleMemoryIsBoundedByWhatWasInUse(Kind kind) {
    List<Memory> batch = new ArrayList<>();
    for (long size = 64 * KIB; size <= 4 * MIB; size += size / 4) {
      while (batch.size() * size < 40 * MIB) {
        batch.add(kind.allocate(gpu, size, UNZEROED));
      }
      batch.forEach(Memory::close);
      batch.clear();

      assertThat(kind.usage(gpu).cachedBytes()).isLessThan(4 * 48 * MIB);
    }
  }

  @Tag("slow")
  @Test
  void idleMemoryGoesBackByItself() throws InterruptedException {
    DeviceMemory x = gpu.allocateDevice(MIB);
    stream.upload(new byte[MIB], x);
    x.close();
    // Asking the pool itself would have it look for finished work.
    Thread.sleep(13_000);

    awaitAllGivenBack(Duration.ofSeconds(5));
  }

  private void awaitAllGivenBack(Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    while (held(gpu.stats()) > 0 && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(1_000_000);
    }
    assertThat(held(gpu.stats())).isZero();
  }

  private static long held(MemoryStats stats) {
    return stats.pinned().reservedBytes() + stats.device().reservedBytes();
  }

  @Test
  void withoutThePoolMemoryThatIsClosedUnderWorkGoesBackAfterIt() {
    keep(new PropertyChange("unibuf.pool", "false"));
    Simulator simulator = simulate();
    try (Simulator.Pause busy = simulator.pause()) {
      for (int round = 0; round < 3; round++) {
        try (DeviceMemory scratch = stream.allocateDevice(MIB)) {
          stream.fillInts(scratch, round);
        }
      }
      assertThat(held(gpu.stats())).isEqualTo(3 * MIB);
    }

    awaitAllGivenBack(PATIENCE);
  }

  @ParameterizedTest
  @EnumSource
  void withoutThePoolEachAllocationHasJustItsSizeFromTheDriver(Kind kind) {
    keep(new PropertyChange("unibuf.pool", "False"));
    use(builder().pinnedReserve(MIB));
    Gpu onlooker = keep(builder().sameCardAs(gpu).open());
    kind.allocate(gpu, MIB).close();
    assertThat(kind.usage(gpu).cachedBytes()).isZero();

    long start = Addresses.of(keep(kind.allocate(gpu, MIB - 1)), stream);

    assertRefused(
        IndexOutOfBoundsException.class,
        () -> onlooker.wrapMemory(start, MIB),
        "ends after " + (MIB - 1));
  }
}
