package dev.unibuf.tests.support;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.unibuf.AllocationOptions;
import dev.unibuf.Attach;
import dev.unibuf.Backend;
import dev.unibuf.Blas;
import dev.unibuf.DeviceMemory;
import dev.unibuf.Gpu;
import dev.unibuf.GpuStream;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.SimulatedCard;
import dev.unibuf.Simulator;
import dev.unibuf.Transpose;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test a fresh {@link Gpu} on the configured backend, and closes what the test made. */
public abstract class GpuSuite {
  protected static final int KIB = 1 << 10;
  protected static final int MIB = 1 << 20;

  /** The limit on a wait that should end. Only a failing test uses it up. */
  protected static final Duration PATIENCE = Duration.ofSeconds(20);

  /** Too much managed memory can hang a card that others share. */
  static final long MANAGED_BUDGET = 64L * MIB;

  private static final int SLOW_ORDER = 4096;

  /** Never closed, so that the CUDA context is created once for the whole run. */
  private static Gpu anchor;

  private final Deque<AutoCloseable> kept = new ConcurrentLinkedDeque<>();

  protected Gpu gpu;
  protected GpuStream stream;
  protected Blas blas;

  @BeforeAll
  static synchronized void openAnchor() {
    if (anchor == null) {
      anchor = builder().open();
    }
  }

  @BeforeEach
  final void openGpu() {
    use(builder());
  }

  @AfterEach
  final void closeWhatWasKept() throws Exception {
    while (!kept.isEmpty()) {
      kept.pop().close();
    }
  }

  /** Returns a builder for the configured backend, with a managed budget that is safe on a GPU. */
  protected static Gpu.Builder builder() {
    return Gpu.builder().managedBudget(MANAGED_BUDGET);
  }

  /** Returns a builder for the simulator, as the configured card. */
  protected static Gpu.Builder simulated() {
    return builder().backend(Backend.SIMULATOR);
  }

  /** Skips the test on a simulator that cannot run CUDA C: off Linux, or with no C++ compiler. */
  protected final void assumeKernelsRun() {
    if (gpu.backend() == Backend.SIMULATOR) {
      assumeTrue(HostCompilers.any(), "the simulator needs Linux and g++ or clang++ for this");
    }
  }

  /** Opens another {@code Gpu}, which takes the place of {@link #gpu} for the rest of the test. */
  protected final void use(Gpu.Builder builder) {
    gpu = keep(builder.open());
    stream = gpu.stream();
    blas = stream.blas();
  }

  /** Moves the test to the simulator, as the configured card. */
  protected final Simulator simulate() {
    return simulate(simulated());
  }

  protected final Simulator simulate(SimulatedCard card) {
    return simulate(simulated().simulatedCard(card));
  }

  protected final Simulator simulate(Gpu.Builder builder) {
    use(builder.backend(Backend.SIMULATOR));
    return gpu.simulator();
  }

  /** Keeps a resource reachable until the test ends, and then closes it, the last one first. */
  protected final <T extends AutoCloseable> T keep(T resource) {
    kept.push(resource);
    return resource;
  }

  protected final GpuStream newStream(String label) {
    return keep(gpu.newStream(label));
  }

  protected final MappedMemory mapped(String label, float... values) {
    MappedMemory memory = keep(gpu.allocateMapped(Floats.bytes(values.length), labelled(label)));
    Floats.write(memory, values);
    return memory;
  }

  protected final ManagedMemory managed(String label, Attach visibility, float... values) {
    ManagedMemory memory =
        keep(gpu.allocateManaged(Floats.bytes(values.length), visibility, labelled(label)));
    Floats.write(memory, values);
    return memory;
  }

  protected static AllocationOptions labelled(String label) {
    return AllocationOptions.labelled(label);
  }

  /**
   * Makes the stream's next work late on any backend, so that a missing wait gives stale data. The
   * simulator holds it back until some thread waits, and a GPU gets a large product to do first.
   */
  protected final void delay(GpuStream late) {
    if (gpu.backend() == Backend.SIMULATOR) {
      Simulator simulator = gpu.simulator();
      Simulator.Pause pause = simulator.pause(late);
      keep(
          Task.run(
              () -> {
                try (pause) {
                  simulator.awaitBlockedThreads(1, PATIENCE);
                }
              }));
      return;
    }
    long n = SLOW_ORDER;
    try (DeviceMemory a = gpu.allocateDevice(Floats.bytes(n * n));
        DeviceMemory c = gpu.allocateDevice(Floats.bytes(n * n))) {
      for (int i = 0; i < 4; i++) {
        late.blas().sgemm(Transpose.NO, Transpose.NO, n, n, n, 1, a, n, a, n, 0, c, n);
      }
    }
  }

  /** Starts a call on another thread, and returns once {@code waiting} threads are blocked. */
  protected final <T> Task<T> blocked(int waiting, Callable<T> call) {
    Task<T> task = keep(Task.call(call));
    gpu.simulator().awaitBlockedThreads(waiting, PATIENCE);
    return task;
  }

  /** Asserts the exact type of a refusal, and that its message holds each of {@code causes}. */
  protected static void assertRefused(
      Class<? extends Throwable> type, ThrowingCallable call, String... causes) {
    var refusal = assertThatThrownBy(call).isExactlyInstanceOf(type);
    for (String cause : causes) {
      refusal.hasMessageContaining(cause);
    }
  }

  protected static void assertRevoked(ByteBuffer buffer) {
    assertThatThrownBy(() -> buffer.get(0)).isInstanceOf(IllegalStateException.class);
  }
}
