package dev.unibuf;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.bridge.SameName;
import dev.unibuf.internal.ledger.OpenGpu;
import dev.unibuf.internal.waiting.Waiter;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Objects;

/**
 * The controls of a simulated card, for tests. The simulator is a real backend: each stream runs on
 * another thread, BLAS gives true results, and a kernel runs its own CUDA C with every access
 * checked.
 *
 * <pre>{@code
 * try (Simulator.Pause pause = gpu.simulator().pause()) {
 *   gpu.stream().copy(source, target);
 *   assertTrue(target.tryRead().isEmpty());
 * }
 * }</pre>
 */
public final class Simulator {
  /** The calls into the driver that {@link #fail} can choose from. */
  public enum Call {
    /** Whichever call comes, but for the queries of a wait. */
    ANY,
    /** An allocation that the pool cannot serve. It fails as out of memory. */
    ALLOCATE,
    /** A registration. */
    REGISTER,
    /** Creating a stream. */
    NEW_STREAM,
    /** A copy. */
    COPY,
    /** A fill, or the zeroing of device memory. */
    FILL,
    /** An attach. */
    ATTACH,
    /** A BLAS call. */
    BLAS,
    /** A kernel launch. */
    LAUNCH
  }

  /** Java code that takes a kernel's place. */
  @FunctionalInterface
  public interface StandIn {
    /**
     * Does the work of the whole grid, on a thread of the simulator's. A call to unibuf from here
     * throws {@link IllegalStateException}. Whatever this throws is a GPU fault.
     */
    void run(KernelCall call) throws Exception;
  }

  private final OpenGpu gpu;

  Simulator(OpenGpu gpu) {
    this.gpu = gpu;
  }

  /**
   * Holds back the work that any stream is given from now on, until the pause or this {@code Gpu}
   * is closed. That includes the streams of another {@code Gpu} on the card, until that one closes.
   * As on a real card, freeing memory waits for that work: {@link Gpu#trim()} does, and so does an
   * allocation for which cached blocks must be given back.
   */
  public Pause pause() {
    return new Pause(Native.pause(gpu.handle(), 0));
  }

  /** Like {@link #pause()}, for one stream. */
  public Pause pause(GpuStream stream) {
    gpu.checkOwns(Objects.requireNonNull(stream, "stream").state.gpu, stream, "pause");
    return new Pause(Native.pause(gpu.handle(), stream.state.handleFor("pause")));
  }

  /**
   * Waits until at least {@code count} threads are waiting in this {@code Gpu}, for work or for
   * budget. It takes the place of a sleep in a test.
   *
   * @throws IllegalStateException if they are not within {@code timeout}
   */
  public void awaitBlockedThreads(int count, Duration timeout) {
    requireNotNegative("count", count);
    Waiter waiter = gpu.newWaiter(Waiter.nanos(timeout));
    if (!waiter.sleepUntil(() -> gpu.blockedThreads.count() >= count)) {
      throw new IllegalStateException(
          "expected %d blocked thread(s) within %s, but there are %d."
              .formatted(count, timeout, gpu.blockedThreads.count()));
    }
  }

  /**
   * Has {@code standIn} run for launches of {@code kernel} from now on. Without one, a launch runs
   * the kernel's own source. A launch or a replay that is already queued keeps what it had.
   */
  public void standIn(Kernel kernel, StandIn standIn) {
    StandInRunner runner = new StandInRunner(Objects.requireNonNull(standIn, "standIn"));
    gpu.checkOwns(Objects.requireNonNull(kernel, "kernel").module.gpu, kernel, "standIn");
    try {
      kernel.standIns.set(kernel, runner);
    } finally {
      Reference.reachabilityFence(kernel);
    }
  }

  /**
   * Makes what a graphics API would export, on Linux: a semaphore at zero. Any simulated {@code
   * Gpu}, in any process, can import it as a binary or as a timeline semaphore, and play the
   * exporter.
   */
  public Descriptor exportSemaphore() {
    return Descriptor.own(Native.exportSimulatedSemaphore(gpu.handle()));
  }

  /** Lets {@code after} such calls pass, and then makes one fail. The card stays usable. */
  public void fail(Call call, long after) {
    requireNotNegative("after", after);
    Native.failCall(gpu.handle(), SameName.in(Codes.DriverCall.class, call, "call"), after);
  }

  /**
   * Returns whether a failure asked for with {@link #fail} or {@link #faultWork} has yet to come.
   */
  public boolean isFailurePending() {
    return Native.isFailurePending(gpu.handle());
  }

  /**
   * Makes the next work that is queued fault when it runs, with its output half written. The card
   * is then lost: see {@link DeviceLostException}.
   */
  public void faultNextWork() {
    faultWork(0);
  }

  /** Like {@link #faultNextWork()}, once {@code after} pieces of work have been queued. */
  public void faultWork(long after) {
    requireNotNegative("after", after);
    Native.faultWork(gpu.handle(), after);
  }

  private static void requireNotNegative(String name, long value) {
    if (value < 0) {
      throw new IllegalArgumentException(name + " is " + value + ", but must be 0 or more.");
    }
  }

  /** Work queues up until this is closed. Pauses nest. */
  public final class Pause implements AutoCloseable {
    private final long id;

    private Pause(long id) {
      this.id = id;
    }

    /** Lets the work go. It does nothing the second time, or once the {@code Gpu} is closed. */
    @Override
    public void close() {
      Native.resume(gpu.uncheckedHandle(), id);
    }
  }
}
