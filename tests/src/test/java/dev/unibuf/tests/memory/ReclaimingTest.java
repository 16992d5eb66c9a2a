package dev.unibuf.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.Attach;
import dev.unibuf.Gpu;
import dev.unibuf.GpuOutOfMemoryException;
import dev.unibuf.GpuStream;
import dev.unibuf.HostView;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.SimulatedCard;
import dev.unibuf.Simulator;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.LogRecords;
import dev.unibuf.tests.support.PropertyChange;
import dev.unibuf.tests.support.Task;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What is never closed is reclaimed and reported, but not too early. An allocation that finds its
 * budget spent collects garbage first, which lets these tests say exactly when that has happened.
 */
class ReclaimingTest extends GpuSuite {
  /** Unlike a local variable, this keeps an object reachable for exactly as long as a test says. */
  private final AtomicReference<Object> held = new AtomicReference<>();

  private LogRecords log;

  @BeforeEach
  void leaveRoomForOneBlock() {
    log = keep(new LogRecords());
    use(builder().pinnedBudget(MIB));
  }

  private MappedMemory theBlock(String label) {
    return gpu.allocateMapped(MIB, labelled(label));
  }

  private void assertTheBlockIsHeld() {
    assertRefused(GpuOutOfMemoryException.class, () -> theBlock("refused"), "pinned budget");
  }

  @Test
  void whatIsBeingReclaimedIsNeverMissingFromTheUnclosed() {
    int forgotten = 16;
    for (int round = 0; round < 20; round++) {
      use(builder());
      for (int i = 0; i < forgotten; i++) {
        gpu.allocateDevice(1);
      }
      keep(Task.run(System::gc));
      List<String> unclosed;
      do {
        unclosed = gpu.unclosed();
        assertThat(unclosed.size()).isEqualTo(forgotten);
      } while (!unclosed.stream().allMatch(name -> name.endsWith("since reclaimed")));
    }
  }

  @Test
  void forgottenMemoryIsReclaimedAndReported() throws InterruptedException {
    theBlock("forgotten").asByteBuffer();

    LogRecord record = log.awaitAfterCollecting("\"forgotten\" (mapped, 1 MiB)");

    assertThat(record.getLevel()).isEqualTo(Level.WARNING);
    assertThat(record.getMessage()).contains("never closed", "-Dunibuf.trace=true");
    assertThat(gpu.stats().pinned().allocations()).isZero();
  }

  @Test
  void tracingShowsWhereForgottenMemoryWasAllocated() throws InterruptedException {
    keep(new PropertyChange("unibuf.trace", "true"));
    use(builder());
    theBlock("traced");

    assertThat(log.awaitAfterCollecting("\"traced\"").getThrown())
        .hasStackTraceContaining("theBlock");
  }

  @Test
  void forgottenMemoryIsReclaimedBeforeABudgetRefuses() {
    theBlock("forgotten");

    assertThat(keep(theBlock("next")).isOpen()).isTrue();
    assertThat(log.messages()).anyMatch(message -> message.contains("\"forgotten\""));
  }

  @Test
  void closedMemoryIsNotReported() {
    theBlock("closed").close();
    try (Gpu brief = builder().open()) {
      brief.allocateMapped(4, labelled("closed with its Gpu"));
      brief.newStream("closed with its Gpu");
    }
    keep(theBlock("kept"));

    assertTheBlockIsHeld();

    assertThat(log.messages()).noneMatch(message -> message.contains("\"closed"));
  }

  static Stream<Named<Function<MappedMemory, Object>>> holders() {
    return Stream.of(
        Named.of("a slice", memory -> memory.slice(4, 4)),
        Named.of("a buffer", MappedMemory::asByteBuffer),
        Named.of("a derived buffer", memory -> memory.asByteBuffer().asFloatBuffer().slice(1, 1)),
        Named.of("a view", MappedMemory::read),
        Named.of("a view's buffer", memory -> memory.writeShared().floats()));
  }

  @ParameterizedTest
  @MethodSource("holders")
  void memoryLivesForAsLongAsAnythingOverItIsReachable(Function<MappedMemory, Object> holder) {
    held.set(holder.apply(theBlock("held")));
    assertTheBlockIsHeld();

    held.set(null);

    assertThat(keep(theBlock("next")).isOpen()).isTrue();
  }

  @Test
  void aBufferKeepsItsForgottenGpuOpen() throws InterruptedException {
    held.set(builder().open().allocateMapped(4).asByteBuffer().putInt(0, 7));
    keep(theBlock("kept"));

    assertTheBlockIsHeld();

    assertThat(((ByteBuffer) held.getAndSet(null)).getInt(0)).isEqualTo(7);
    log.awaitAfterCollecting("a Gpu");
  }

  @Test
  void forgottenMemoryIsNotReusedUnderItsWork() throws InterruptedException {
    Simulator simulator = simulate(builder().pinnedBudget(MIB));
    try (Simulator.Pause pause = simulator.pause()) {
      blas.sscal(1, 2, theBlock("at work"), 1);
      log.awaitAfterCollecting("\"at work\"");

      assertTheBlockIsHeld();
    }
    stream.synchronize();
    assertThat(keep(theBlock("next")).isOpen()).isTrue();
  }

  @Test
  void aForgottenViewIsEndedAndReported() throws InterruptedException {
    MappedMemory x = mapped("viewed", 3);
    x.writeShared();

    log.awaitAfterCollecting("a view of \"viewed\"");

    assertThat(blas.sdot(1, x, 1, x, 1)).isEqualTo(9);
  }

  @Test
  void theViewOfADeadThreadDoesNotStandInTheWay() {
    MappedMemory x = mapped("orphaned", 3);
    HostView orphan = Task.call(x::write).join();

    assertThat(blas.sdot(1, x, 1, x, 1)).isEqualTo(9);

    assertRefused(IllegalStateException.class, orphan::floats, "belongs to thread");
  }

  @Test
  void theViewOfADeadThreadLetsClosedMemoryGoUnasked() throws InterruptedException {
    MappedMemory x = mapped("orphaned", 3);
    held.set(Task.call(x::write).join());
    x.close();

    log.awaitAfterCollecting("a view of \"orphaned\"");

    assertThat(gpu.stats().pinned().allocations()).isZero();
  }

  @Test
  void aForgottenStreamIsClosedButNotWhileMemoryIsAttachedToIt() throws InterruptedException {
    ManagedMemory x = managed("x", Attach.HOST, 1);
    gpu.newStream("forgotten").attach(x, Attach.STREAM);
    keep(theBlock("kept"));
    assertTheBlockIsHeld();
    assertThat(x.attachedStream().map(GpuStream::label)).contains("forgotten");

    stream.attach(x, Attach.HOST);

    log.awaitAfterCollecting("stream \"forgotten\"");
    assertThat(gpu.describe()).doesNotContain("stream \"forgotten\": ");
  }

  @Test
  void aForgottenGpuGivesTheCardItsMemoryBack() throws InterruptedException {
    simulate(SimulatedCard.full().withTotalMemory(MIB));
    builder().sameCardAs(gpu).open().allocateDevice(MIB).close();

    log.awaitAfterCollecting("a Gpu");

    gpu.trim();
    assertThat(keep(gpu.allocateDevice(MIB)).isOpen()).isTrue();
  }
}
