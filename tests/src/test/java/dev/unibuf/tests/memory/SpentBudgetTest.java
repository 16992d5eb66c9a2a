package dev.unibuf.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AllocationOptions;
import dev.unibuf.DeviceMemory;
import dev.unibuf.GpuOutOfMemoryException;
import dev.unibuf.Memory;
import dev.unibuf.Simulator;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.LogRecords;
import dev.unibuf.tests.support.PropertyChange;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A spent budget collects garbage only where that may help, and only if it is allowed to. */
class SpentBudgetTest extends GpuSuite {
  /** The JVM may collect once or twice by itself meanwhile. */
  private static final int REFUSALS = 8;

  private static long collections() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionCount)
        .sum();
  }

  private static long collectionsInRefusalsOf(Runnable request) {
    long before = collections();
    for (int i = 0; i < REFUSALS; i++) {
      assertRefused(GpuOutOfMemoryException.class, request::run, "budget is");
    }
    return collections() - before;
  }

  @Test
  void aRunOfFruitlessCollectionsGivesTheAdviceOnce() {
    use(builder().deviceBudget(MIB));
    keep(gpu.allocateDevice(MIB));
    LogRecords log = keep(new LogRecords());

    assertThat(collectionsInRefusalsOf(() -> gpu.allocateDevice(1)))
        .isGreaterThanOrEqualTo(REFUSALS);
    collectionsInRefusalsOf(() -> gpu.allocateDevice(1));

    assertThat(log.messages()).filteredOn(it -> it.contains("-Dunibuf.collect=false")).hasSize(1);
  }

  @Test
  void collectionsThatHelpGiveNoAdvice() {
    use(builder().deviceBudget(MIB));
    LogRecords log = keep(new LogRecords());

    for (int i = 0; i < 2 * REFUSALS; i++) {
      gpu.allocateDevice(MIB);
    }

    assertThat(log.messages()).isNotEmpty().noneMatch(it -> it.contains("unibuf.collect"));
  }

  @Test
  void collectionsCanBeTurnedOff() {
    keep(new PropertyChange("unibuf.collect", "false"));
    use(builder().deviceBudget(MIB));
    keep(gpu.allocateDevice(MIB));
    AllocationOptions brief = AllocationOptions.defaults().waitingUpTo(Duration.ofMillis(1));

    assertThat(collectionsInRefusalsOf(() -> gpu.allocateDevice(1))).isLessThan(REFUSALS / 2);
    assertThat(collectionsInRefusalsOf(() -> gpu.allocateDevice(1, brief)))
        .isLessThan(REFUSALS / 2);
  }

  @Test
  void noneIsMadeForWhatCouldNeverFit() {
    use(builder().pinnedBudget(4 * MIB).pinnedReserve(2 * MIB));
    keep(gpu.allocateMapped(1));

    assertThat(collectionsInRefusalsOf(() -> gpu.allocateMapped(3 * MIB))).isLessThan(REFUSALS / 2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noneIsMadeWhereClosedMemorysWorkWillFreeEnough(boolean registered) {
    Simulator simulator = simulate(builder().pinnedBudget(MIB));
    keep(simulator.pause());
    try (Memory all =
        registered ? gpu.register(ByteBuffer.allocateDirect(MIB)) : gpu.allocateMapped(MIB)) {
      stream.fillBytes(all, (byte) 1);
    }

    assertThat(collectionsInRefusalsOf(() -> gpu.allocateMapped(MIB))).isLessThan(REFUSALS / 2);
  }

  @Test
  void gapsAndALittleWorkDoNotHideForgottenMemory() {
    Simulator simulator = simulate(builder().pinnedBudget(8 * MIB).pinnedReserve(8 * MIB));
    keep(new LogRecords());
    List<Memory> all = new ArrayList<>();
    while (all.size() < 8) {
      all.add(gpu.allocateMapped(MIB));
    }
    keep(simulator.pause());
    stream.fillBytes(all.get(0), (byte) 1);
    List.of(0, 2, 4, 6).forEach(even -> all.get(even).close());
    all.clear();

    assertThat(keep(gpu.allocateMapped(3 * MIB)).isOpen()).isTrue();
  }

  /** The work ends once a thread is blocked. A slow machine may miss the moment now and then. */
  @Test
  void briefWorkOfClosedMemoryIsWaitedFor() {
    simulate(builder().deviceBudget(MIB));
    int met = 0;
    for (int round = 0; round < 20 && met == 0; round++) {
      delay(stream);
      try (DeviceMemory all = gpu.allocateDevice(MIB)) {
        stream.fillInts(all, round);
      }
      try (DeviceMemory next = gpu.allocateDevice(MIB)) {
        met++;
      } catch (GpuOutOfMemoryException tooSlow) {
        stream.synchronize();
      }
    }
    assertThat(met).isOne();
  }
}
