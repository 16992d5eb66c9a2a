package dev.unibuf.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AllocationOptions;
import dev.unibuf.DeviceMemory;
import dev.unibuf.GpuOutOfMemoryException;
import dev.unibuf.GpuStream;
import dev.unibuf.MappedMemory;
import dev.unibuf.Simulator;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.GpuSuite;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Scratch from {@code stream.allocateDevice}, which may be a block with work still queued. */
class StreamOrderTest extends GpuSuite {
  private static final AllocationOptions UNZEROED = AllocationOptions.defaults().withoutZeroing();

  private long blocksHeld() {
    return gpu.stats().device().reservedBytes() / MIB;
  }

  private static void useAndClose(GpuStream on, DeviceMemory scratch) {
    try (scratch) {
      on.fillFloats(scratch.slice(0, 4), 7);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void queuedRoundsShareOneBlockAndEachSeesItsOwnData(boolean budgetIsSet) {
    use(budgetIsSet ? builder().deviceBudget(256 * MIB) : builder());
    MappedMemory seen = keep(gpu.allocateMapped(64 * 8));
    delay(stream);
    long before = gpu.stats().device().reservedBytes();
    for (int round = 0; round < 64; round++) {
      try (DeviceMemory scratch = stream.allocateDevice(MIB)) {
        stream.fillInts(scratch.slice(0, 4), round);
        stream.copy(scratch.slice(0, 8), seen.slice(8L * round, 8));
        stream.fillInts(scratch, -1);
      }
    }

    assertThat(gpu.stats().device().reservedBytes()).isLessThanOrEqualTo(before + MIB);
    for (int round = 0; round < 64; round++) {
      assertThat(List.of(seen.getInt(8L * round), seen.getInt(8L * round + 4)))
          .containsExactly(round, 0);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anotherStreamRunsAfterTheEarlierOwnersWork(boolean zeroed) {
    MappedMemory result = mapped("result", 0, 0);
    GpuStream other = newStream("other");
    delay(stream);
    try (DeviceMemory first = stream.allocateDevice(4)) {
      stream.fillFloats(first, 7);
      stream.copy(first, result.slice(0, 4));
    }
    DeviceMemory second =
        keep(stream.allocateDevice(4, zeroed ? AllocationOptions.defaults() : UNZEROED));

    other.fillFloats(second, 9);
    other.copy(second, result.slice(4, 4));

    assertThat(Floats.read(result)).containsExactly(7, 9);
  }

  @Test
  void neitherTheGpuNorAnotherStreamGetsABlockUnderWork() {
    keep(simulate().pause());
    useAndClose(stream, stream.allocateDevice(MIB));

    keep(gpu.allocateDevice(MIB));
    keep(newStream("other").allocateDevice(MIB));
    assertThat(blocksHeld()).isEqualTo(3);

    keep(stream.allocateDevice(MIB, labelled("heir")));
    assertThat(blocksHeld()).isEqualTo(3);
    assertThat(gpu.describe()).containsPattern("(?s)heir.*an earlier owner's work on stream");
  }

  @ParameterizedTest
  @CsvSource({"0, 1", "4, 2"})
  void anotherStreamsWorkIsInheritedOnlyIfThisOneAlreadyFollowsIt(int offset, int blocks) {
    keep(simulate().pause());
    DeviceMemory first = gpu.allocateDevice(MIB);
    newStream("other").fillFloats(first.slice(offset, 4), 1);
    useAndClose(stream, first);

    keep(stream.allocateDevice(MIB));

    assertThat(blocksHeld()).isEqualTo(blocks);
  }

  @Test
  void aBlockIsOfferedAgainAfterAnUploadInPiecesOrNoUseAtAll() {
    keep(simulate().pause());
    for (int round = 0; round < 3; round++) {
      try (DeviceMemory scratch = stream.allocateDevice(6 * MIB)) {
        stream.upload(new byte[6 * MIB], scratch);
      }
      stream.allocateDevice(6 * MIB).close();
    }

    assertThat(blocksHeld()).isEqualTo(6);
  }

  @Test
  void zeroingAnInheritedBlockHoldsUpNoOtherStream() {
    Simulator simulator = simulate();
    GpuStream held = newStream("held");
    keep(simulator.pause(held));
    useAndClose(held, held.allocateDevice(MIB));
    useAndClose(held, held.allocateDevice(MIB));

    useAndClose(stream, gpu.allocateDevice(4));

    assertThat(stream.synchronize(PATIENCE)).isTrue();
  }

  @Test
  void anInheritedBlockIsNotZeroedBehindAnotherStreamThatUsesItFirst() {
    Simulator simulator = simulate();
    GpuStream held = newStream("held");
    keep(simulator.pause(held));
    try (Simulator.Pause brief = simulator.pause(stream)) {
      useAndClose(stream, stream.allocateDevice(MIB));
      DeviceMemory heir = keep(stream.allocateDevice(MIB));
      held.fillInts(heir.slice(0, 4), 1);
      stream.fillInts(heir.slice(4, 4), 1);
    }

    assertThat(stream.synchronize(PATIENCE)).isTrue();
  }

  @Test
  void aGraphMayNameScratchThatWasAllocatedWhileItWasRecorded() {
    MappedMemory result = mapped("result", 9, 9);
    delay(stream);
    try (DeviceMemory earlier = stream.allocateDevice(8)) {
      stream.fillFloats(earlier, 7);
    }
    Runnable steps =
        () -> {
          DeviceMemory scratch = keep(stream.allocateDevice(8));
          stream.fillFloats(scratch.slice(0, 4), 1);
          stream.copy(scratch, result);
        };

    newStream("other").replay(keep(stream.record(steps)));

    assertThat(Floats.read(result)).containsExactly(1, 0);
  }

  @Test
  void itIsRefusedAsAnyAllocationIsAndOnAClosedStream() {
    use(builder().deviceBudget(MIB));
    GpuStream closed = newStream("closed");
    closed.close();

    assertRefused(IllegalStateException.class, () -> closed.allocateDevice(1), "\"closed\"");
    assertRefused(IllegalArgumentException.class, () -> stream.allocateDevice(0), "0 bytes");
    assertRefused(
        IllegalArgumentException.class,
        () -> stream.allocateDevice(1, UNZEROED.writeCombined()),
        "write-combined");
    assertRefused(
        GpuOutOfMemoryException.class, () -> stream.allocateDevice(MIB + 1), "budget is 1 MiB");
  }
}
