package dev.unibuf.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.unibuf.Attach;
import dev.unibuf.Backend;
import dev.unibuf.Gpu;
import dev.unibuf.GpuStream;
import dev.unibuf.GpuUnavailableException;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.SimulatedCard;
import dev.unibuf.Simulator;
import dev.unibuf.Transpose;
import dev.unibuf.UnsupportedFeatureException;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Kind;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Cards that lack something, and the choice of card. */
class CapabilityTest extends GpuSuite {
  @Test
  void aCardThatCannotMapSaysSoBeforeTheDriverIsAsked() {
    Simulator simulator = simulate(SimulatedCard.full().withoutMappedMemory());
    simulator.fail(Simulator.Call.ANY, 0);

    for (Kind kind : List.of(Kind.MAPPED, Kind.WRITE_COMBINED)) {
      assertRefused(
          UnsupportedFeatureException.class,
          () -> kind.allocate(gpu, 4),
          gpu.capabilities().name(),
          "canMapHostMemory",
          "allocateManaged");
    }
    assertRefused(
        UnsupportedFeatureException.class,
        () -> gpu.allocateMirrored(4),
        "allocateMirrored",
        "canMapHostMemory");
    assertThat(gpu.capabilities().canMapHostMemory()).isFalse();
    assertThat(simulator.isFailurePending()).isTrue();
  }

  @Test
  void aCardThatCannotMapStillComputes() {
    simulate(SimulatedCard.limited().withoutMappedMemory());
    ManagedMemory x = managed("x", Attach.GLOBAL, 3);

    assertThat(blas.sdot(1, x, 1, x, 1)).isEqualTo(9);
  }

  @Test
  void aCardWithoutManagedMemorySaysWhatToUseInstead() {
    simulate(SimulatedCard.full().withoutManagedMemory());

    assertRefused(
        UnsupportedFeatureException.class,
        () -> gpu.allocateManaged(4, Attach.HOST),
        gpu.capabilities().name(),
        "managedMemory",
        "allocateMapped");
    assertThat(gpu.capabilities().managedMemory()).isFalse();
  }

  @Test
  void withoutBlasOnlyBlasFailsAndItRevokesNothing() {
    simulate(SimulatedCard.full().withoutBlas());
    MappedMemory a = mapped("a", 2);
    MappedMemory c = mapped("c", 0);
    ByteBuffer buffer = c.asByteBuffer();

    assertRefused(
        GpuUnavailableException.class,
        () -> blas.sgemm(Transpose.NO, Transpose.NO, 1, 1, 1, 1, a, 1, a, 1, 0, c, 1),
        "cuBLAS");

    assertThat(buffer.getFloat(0)).isZero();
    assertThat(Floats.download(stream, a, c)).containsExactly(2);
  }

  @Test
  void aDeviceThatDoesNotExistIsRefusedByNumber() {
    assertRefused(IllegalArgumentException.class, builder().device(99)::open, "99", "0");
  }

  @Test
  void theSimulatorPosesAsTheCardChosen() {
    SimulatedCard card = SimulatedCard.limited().withTotalMemory(8 * MIB).withDevices(2);
    simulate(builder().simulatedCard(card).device(1));

    assertThat(gpu.backend()).isEqualTo(Backend.SIMULATOR);
    assertThat(gpu.capabilities().device()).isEqualTo(1);
    assertThat(gpu.capabilities().totalMemory()).isEqualTo(8 * MIB);
    assertThat(gpu.capabilities().concurrentManagedAccess()).isFalse();
  }

  @Test
  void theSimulatorsControlsRefuseNonsense() {
    GpuStream anotherGpus = stream;
    Simulator simulator = simulate();

    assertRefused(
        IllegalArgumentException.class, () -> simulator.pause(anotherGpus), "another Gpu");
    assertRefused(IllegalArgumentException.class, () -> SimulatedCard.full().withDevices(0), "0");
    assertRefused(
        IllegalStateException.class,
        () -> simulator.awaitBlockedThreads(1, Duration.ZERO),
        "there are 0");
  }

  @Test
  void aRealCardHasNoSimulatorAndNoReasonToBeUnavailable() {
    assumeTrue(gpu.backend() == Backend.CUDA, "needs CUDA");

    assertRefused(UnsupportedFeatureException.class, gpu::simulator, "Backend.SIMULATOR");
    assertThat(Gpu.unavailableReason()).isEmpty();
  }
}
