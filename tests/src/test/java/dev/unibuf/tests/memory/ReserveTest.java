package dev.unibuf.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.DeviceMemory;
import dev.unibuf.Gpu;
import dev.unibuf.GpuOutOfMemoryException;
import dev.unibuf.MappedMemory;
import dev.unibuf.SimulatedCard;
import dev.unibuf.Simulator;
import dev.unibuf.UnsupportedFeatureException;
import dev.unibuf.tests.support.Addresses;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Kind;
import org.junit.jupiter.api.Test;

/** Pinned memory that is taken at the open, and carved up. */
class ReserveTest extends GpuSuite {
  private static Gpu.Builder reserving(int reserveMib, int budgetMib) {
    return builder().pinnedReserve((long) reserveMib * MIB).pinnedBudget((long) budgetMib * MIB);
  }

  /** From now on the driver frees nothing. */
  private Simulator.Pause keepCardBusy() {
    Simulator.Pause pause = keep(gpu.simulator().pause());
    stream.fillBytes(keep(gpu.allocateDevice(1)), (byte) 1);
    return pause;
  }

  @Test
  void itIsPinnedAtTheOpenAndOutlastsATrim() {
    use(reserving(4, 8));
    gpu.allocateMapped(MIB).close();
    gpu.trim();

    assertThat(gpu.stats().pinned().reservedBytes()).isEqualTo(4 * MIB);
    assertThat(gpu.stats().pinned().cachedBytes()).isEqualTo(4 * MIB);
  }

  @Test
  void anySizesAndTransfersAreServedWithNoCallToTheDriver() {
    Simulator simulator = simulate(reserving(8, 16));
    DeviceMemory x = keep(gpu.allocateDevice(MIB));
    keepCardBusy();
    simulator.fail(Simulator.Call.ALLOCATE, 0);

    for (int size : new int[] {1, 8 * MIB, 5000, 3 * MIB, 7 * MIB + 1, 100 * KIB}) {
      gpu.allocateMapped(size).close();
    }
    stream.upload(new byte[MIB], x);

    assertThat(simulator.isFailurePending()).isTrue();
  }

  @Test
  void allOfItServesOneAllocationAfterTransfersHaveUsedIt() {
    use(builder().pinnedReserve(MIB + 3).pinnedBudget(MIB + 3));
    DeviceMemory x = keep(gpu.allocateDevice(100 * KIB));
    stream.upload(new byte[100 * KIB], x);
    stream.synchronize();

    assertThat(keep(gpu.allocateMapped(MIB + 3)).getByte(MIB + 2)).isZero();
  }

  @Test
  void partsAreAlignedAsWholeBlocksAre() {
    use(reserving(4, 4));
    for (int size : new int[] {1, 700, 4096, 300, 5000, 70_000, 4095, MIB}) {
      long address = Addresses.of(keep(gpu.allocateMapped(size)), stream);
      assertThat(address % (size < 4096 ? 256 : 4096)).as("of %d bytes", size).isZero();
    }
  }

  @Test
  void theRestOfTheBudgetServesWhatTheReserveCannot() {
    use(reserving(2, 8));
    keep(gpu.allocateMapped(4 * MIB));
    keep(Kind.WRITE_COMBINED.allocate(gpu, 2 * MIB));
    keep(gpu.allocateMapped(2 * MIB));

    assertThat(gpu.stats().pinned().requestedBytes()).isEqualTo(8 * MIB);
  }

  @Test
  void anAllocationIsRefusedSoonerThanWaitForABusyCardToFree() {
    simulate(reserving(1, 8));
    gpu.allocateMapped(4 * MIB).close();
    Simulator.Pause busy = keepCardBusy();

    assertRefused(
        GpuOutOfMemoryException.class,
        () -> gpu.allocateMapped(6 * MIB),
        "only when the card is idle",
        "pinnedReserve");

    busy.close();
    stream.synchronize();
    assertThat(keep(gpu.allocateMapped(6 * MIB)).isOpen()).isTrue();
  }

  @Test
  void aRefusalSaysThatTheFreeBytesAreInGaps() {
    use(reserving(3, 3));
    MappedMemory first = gpu.allocateMapped(MIB);
    keep(gpu.allocateMapped(MIB));
    first.close();

    assertRefused(
        GpuOutOfMemoryException.class,
        () -> gpu.allocateMapped(2 * MIB),
        "reserve takes 3 MiB",
        "2 MiB are free");
  }

  @Test
  void aReserveThatCannotBeHadFailsTheOpen() {
    assertRefused(
        IllegalArgumentException.class,
        reserving(2, 1)::open,
        "reserve of 2 MiB",
        "budget of 1 MiB");
    assertRefused(
        UnsupportedFeatureException.class,
        simulated().simulatedCard(SimulatedCard.full().withoutMappedMemory()).pinnedReserve(MIB)
            ::open,
        "pinnedReserve",
        "canMapHostMemory");
    simulate().fail(Simulator.Call.ALLOCATE, 0);
    assertRefused(
        GpuOutOfMemoryException.class, reserving(1, 1).sameCardAs(gpu)::open, "reserve of 1 MiB");
  }
}
