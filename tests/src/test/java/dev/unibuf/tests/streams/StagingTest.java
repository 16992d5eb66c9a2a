package dev.unibuf.tests.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.DeviceMemory;
import dev.unibuf.GpuStream;
import dev.unibuf.Memory;
import dev.unibuf.Region;
import dev.unibuf.Simulator;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Kind;
import dev.unibuf.tests.support.Task;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** All of a {@code Gpu}'s transfers share one quarter of its pinned budget. */
class StagingTest extends GpuSuite {
  private static byte[] noise(int size, int seed) {
    byte[] bytes = new byte[size];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  private void assertHolds(Region region, int seed) {
    byte[] received = new byte[(int) region.byteSize()];
    stream.download(region, received);
    assertThat(Arrays.mismatch(received, noise(received.length, seed))).isEqualTo(-1);
  }

  @Test
  void uploadsOnAnyNumberOfStreamsReturnAtOnceAndLeaveThreeQuartersFree() {
    Simulator simulator = simulate(simulated().pinnedBudget(16 * MIB));
    List<DeviceMemory> targets = new ArrayList<>();
    try (Simulator.Pause busy = simulator.pause()) {
      for (int i = 0; i < 40; i++) {
        int size = i % 8 == 7 ? MIB : 1 + i * 9001;
        targets.add(keep(gpu.allocateDevice(size)));
        GpuStream own = newStream("own");
        own.upload(noise(size, i), targets.get(i));
        if (i % 2 == 0) {
          own.close();
        }
      }
      assertThat(gpu.stats().pinned().peakBytes()).isLessThanOrEqualTo(4 * MIB);
      gpu.allocateMapped(12 * MIB).close();
    }
    for (int i = 0; i < targets.size(); i++) {
      assertHolds(targets.get(i), i);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"DEVICE", "MAPPED", "MANAGED"})
  void spilledUploadsArriveWholeBehindEarlierWork(Kind kind) {
    use(builder().pinnedBudget(8 * MIB));
    int size = 300 * KIB + 1;
    Memory x = keep(kind.allocate(gpu, 12L * size));
    delay(stream);

    for (int i = 0; i < 12; i++) {
      stream.upload(noise(size, i), x.slice((long) i * size, size));
    }

    for (int i = 0; i < 12; i++) {
      assertHolds(x.slice((long) i * size, size), i);
    }
  }

  @Test
  void anUploadWaitsForItsOwnStreamOnceAWholeBudgetIsQueued() {
    Simulator simulator = simulate(simulated().pinnedBudget(8 * MIB));
    DeviceMemory x = keep(gpu.allocateDevice(MIB));
    Task<Void> ninth;
    try (Simulator.Pause busy = simulator.pause()) {
      for (int i = 0; i < 8; i++) {
        stream.upload(noise(MIB, i), x);
      }
      ninth = keep(Task.run(() -> stream.upload(noise(MIB, 8), x)));
      simulator.awaitBlockedThreads(1, PATIENCE);
    }
    ninth.join();
    assertHolds(x, 8);
  }

  @Test
  void smallUploadsShareBlocks() {
    Simulator simulator = simulate();
    DeviceMemory x = keep(gpu.allocateDevice(64));
    try (Simulator.Pause busy = simulator.pause()) {
      simulator.fail(Simulator.Call.ALLOCATE, 14);
      for (int i = 0; i < 2000; i++) {
        stream.upload(noise(64, i), x);
      }
      assertThat(simulator.isFailurePending()).isTrue();
    }
    assertHolds(x, 1999);
  }

  @ParameterizedTest
  @CsvSource({"1, 16, 256", "33, 65536, 65536", "1024, 16, 256"})
  void queuedUploadsTakeNoMoreOfASetBudgetThanABlockEachWould(int count, int size, long block) {
    Simulator simulator = simulate(simulated().pinnedBudget(16 * MIB));
    DeviceMemory x = keep(gpu.allocateDevice(2 * MIB));
    stream.upload(noise(2 * MIB, 0), x);
    stream.synchronize();
    keep(simulator.pause());
    for (int i = 0; i < count; i++) {
      stream.upload(noise(size, i), x.slice(0, size));
    }

    keep(gpu.allocateMapped(2 * MIB));
    assertThat(keep(gpu.allocateMapped(14 * MIB - count * block)).isOpen()).isTrue();
  }

  @Test
  void whatWasSpilledMayBeSpilledAgainAsSoonAsItsWorkIsDone() {
    Simulator simulator = simulate(simulated().pinnedBudget(MIB));
    DeviceMemory x = keep(gpu.allocateDevice(64 * KIB));
    for (int round = 0; round < 10; round++) {
      try (Simulator.Pause busy = simulator.pause()) {
        for (int i = 0; i < 16; i++) {
          stream.upload(noise(64 * KIB, round + i), x);
        }
      }
      assertHolds(x, round + 15);
    }
  }

  @Test
  void idleStagingOfOtherSizesMakesWayForALargeTransfer() {
    use(builder().pinnedBudget(32 * MIB));
    DeviceMemory x = keep(gpu.allocateDevice(12 * MIB));
    stream.upload(noise(16, 0), x.slice(0, 16));
    stream.synchronize();

    stream.download(x, new byte[12 * MIB]);

    assertThat(gpu.stats().pinned().reservedBytes()).isEqualTo(8 * MIB + 256);
  }
}
