package dev.unibuf.tests.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.DeviceLostException;
import dev.unibuf.HostMemory;
import dev.unibuf.HostView;
import dev.unibuf.MappedMemory;
import dev.unibuf.Simulator;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Kind;
import dev.unibuf.tests.support.PropertyChange;
import java.lang.reflect.Field;
import java.nio.Buffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The simulator reports a library that writes through the address of closed memory. */
class WriteAfterCloseTest extends GpuSuite {
  private Simulator simulator;

  /** Takes a buffer's address with {@code Unsafe}, as Netty and Arrow do. */
  private static final class Library {
    private final Object unsafe;
    private final long address;

    Library(HostMemory memory) throws ReflectiveOperationException {
      Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      unsafe = instance.get(null);
      Object field =
          unsafe
              .getClass()
              .getMethod("objectFieldOffset", Field.class)
              .invoke(unsafe, Buffer.class.getDeclaredField("address"));
      try (HostView view = memory.write()) {
        address =
            (long)
                unsafe
                    .getClass()
                    .getMethod("getLong", Object.class, long.class)
                    .invoke(unsafe, view.bytes(), field);
      }
    }

    void write(long offset, int value) throws ReflectiveOperationException {
      unsafe
          .getClass()
          .getMethod("putByte", long.class, byte.class)
          .invoke(unsafe, address + offset, (byte) value);
    }
  }

  @BeforeEach
  void useTheSimulator() {
    simulator = simulate();
  }

  private Library libraryOverClosed(Kind kind, long bytes) throws ReflectiveOperationException {
    try (HostMemory memory = (HostMemory) kind.allocate(gpu, bytes, labelled("batch"))) {
      return new Library(memory);
    }
  }

  @ParameterizedTest
  @CsvSource({"MAPPED, 64, 0", "WRITE_COMBINED, 5000, 1", "MANAGED, 64, -1", "MAPPED, 3000000, 1"})
  void theNextAllocationThrowsAndClosingThenDoesNot(Kind kind, long bytes, int value)
      throws ReflectiveOperationException {
    libraryOverClosed(kind, bytes).write(40, value);

    assertRefused(
        DeviceLostException.class,
        () -> kind.allocate(gpu, bytes),
        "\"batch\"",
        "at offset 40 after it was closed",
        "Netty",
        "then close the view");
    gpu.close();
  }

  @Test
  void trimmingThrowsAndClosingThenDoesNot() throws ReflectiveOperationException {
    libraryOverClosed(Kind.MAPPED, MIB).write(0, 0);

    assertRefused(DeviceLostException.class, gpu::trim, "\"batch\"", "offset 0");
    assertRefused(DeviceLostException.class, () -> gpu.allocateDevice(4), "\"batch\"");
    gpu.close();
  }

  @Test
  void atTheLatestClosingCompletesAndThrows() throws ReflectiveOperationException {
    Library library = libraryOverClosed(Kind.MAPPED, 4);
    MappedMemory next = mapped("next", 1);
    library.write(3, 0);
    assertThat(next.getFloat(0)).isEqualTo(1);
    keep(simulator.pause());
    stream.fillFloats(next, 2);

    assertRefused(DeviceLostException.class, gpu::close, "\"batch\" (mapped, 4 B)", "offset 3");

    assertThat(next.isOpen()).isFalse();
    gpu.close();
  }

  @Test
  void closingReportsAWriteThatAnotherFaultHid() throws ReflectiveOperationException {
    MappedMemory x = mapped("x", 1);
    libraryOverClosed(Kind.MAPPED, 4).write(0, 0);
    simulator.faultNextWork();
    stream.fillFloats(x, 2);
    assertRefused(DeviceLostException.class, stream::synchronize, "injected");

    assertRefused(DeviceLostException.class, gpu::close, "\"batch\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void memoryClosedUnderWorkIsWatchedOnceThatIsDone(String pool)
      throws ReflectiveOperationException {
    keep(new PropertyChange("unibuf.pool", pool));
    simulator = simulate();
    Library library;
    try (Simulator.Pause pause = simulator.pause();
        MappedMemory memory = gpu.allocateMapped(4, labelled("batch"))) {
      library = new Library(memory);
      stream.fillInts(memory, 1);
    }
    stream.synchronize();
    gpu.trim();

    library.write(0, 1);

    assertRefused(DeviceLostException.class, gpu::trim, "\"batch\"");
  }

  @Test
  void whatIsHeldBackTakesNothingFromTheBudget() throws ReflectiveOperationException {
    simulate(builder().pinnedBudget(MIB));
    for (int i = 0; i < 10; i++) {
      try (MappedMemory memory = gpu.allocateMapped(MIB)) {
        assertThat(memory.getByte(9)).isZero();
        new Library(memory).write(9, 1);
      }
    }
    assertThat(gpu.stats().pinned().cachedBytes()).isEqualTo(MIB);
    assertThat(gpu.stats().pinned().peakBytes()).isEqualTo(MIB);
  }
}
