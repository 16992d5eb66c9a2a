package dev.unibuf.tests.guarantees;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.unibuf.DeviceLostException;
import dev.unibuf.Gpu;
import dev.unibuf.GpuException;
import dev.unibuf.MemoryStats;
import dev.unibuf.Simulator;
import dev.unibuf.examples.BatchingServer;
import dev.unibuf.examples.BlockedProduct;
import dev.unibuf.examples.ConjugateGradient;
import dev.unibuf.examples.DotProduct;
import dev.unibuf.examples.Pipeline;
import dev.unibuf.examples.StreamPerThread;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.HostCompilers;
import dev.unibuf.tests.support.LogRecords;
import dev.unibuf.tests.support.Task;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs each example once for each of its driver calls, which fails, and once for each piece of its
 * work, which faults. An example checks its own result, and throws another type if that is wrong.
 */
class ExampleFaultTest extends GpuSuite {
  enum Example {
    DOT_PRODUCT,
    SERVER,
    PIPELINE,
    THREADS,
    SOLVER,
    BLOCKS;

    void run(Gpu gpu) throws Exception {
      switch (this) {
        case DOT_PRODUCT -> DotProduct.run(gpu);
        case SERVER -> BatchingServer.run(gpu, 3);
        case PIPELINE -> Pipeline.run(gpu, 3, false);
        case THREADS -> StreamPerThread.run(gpu);
        case SOLVER -> ConjugateGradient.run(gpu);
        case BLOCKS -> BlockedProduct.run(gpu, 2, 8);
      }
    }

    /** The blocked product has room for a third of its blocks. */
    Gpu open(Gpu.Builder builder) {
      return (this == BLOCKS ? builder.deviceBudget(4 * 256) : builder).open();
    }

    /** The others leave some of it to {@code Gpu.close()}. */
    boolean closesAllThatItOpens() {
      return this != SERVER && this != PIPELINE;
    }
  }

  @BeforeEach
  void silenceTheExamples() {
    PrintStream out = System.out;
    keep(() -> System.setOut(out));
    System.setOut(new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8));
    keep(new LogRecords());
  }

  @ParameterizedTest
  @EnumSource(names = {"DOT_PRODUCT", "SERVER", "BLOCKS"})
  void eachFailureIsNamedAndLeaksNothing(Example example) {
    int failed = 0;
    for (long call = 0; ; call++) {
      try (Gpu card = simulated().open();
          Gpu user = example.open(builder().sameCardAs(card))) {
        Simulator simulator = user.simulator();
        simulator.fail(Simulator.Call.ANY, call);
        Throwable failure = outcome(example, user);
        if (simulator.isFailurePending()) {
          assertThat(failure).isNull();
          break;
        }
        // An allocation is tried again, so the example may get by.
        if (failure != null) {
          assertThat(failure).isInstanceOf(GpuException.class).hasMessageContaining("injected");
          failed++;
        }
        if (example.closesAllThatItOpens()) {
          assertThat(user.unclosed()).isEmpty();
        }
        closeAndAssertTheCardIsEmpty(user, card);
      } catch (AssertionError e) {
        throw new AssertionError("when call " + call + " fails: " + e.getMessage(), e);
      }
    }
    assertThat(failed).isGreaterThan(3);
  }

  @ParameterizedTest
  @EnumSource(names = {"DOT_PRODUCT", "SERVER", "BLOCKS"})
  void eachFaultIsNamedAndLeaksNothing(Example example) {
    int lost = 0;
    for (long work = 0; ; work++) {
      try (Gpu user = example.open(simulated())) {
        Simulator simulator = user.simulator();
        simulator.faultWork(work);
        Throwable failure = outcome(example, user);
        if (simulator.isFailurePending()) {
          assertThat(failure).isNull();
          break;
        }
        if (failure == null) {
          // The example's checked result did not depend on that work.
          failure = catchThrowable(user.stream()::synchronize);
        }
        assertThat(failure)
            .isInstanceOf(DeviceLostException.class)
            .hasMessageContaining("injected");
        lost++;
        if (example.closesAllThatItOpens()) {
          assertThat(user.unclosed()).isEmpty();
          assertNothingReserved(user);
        }
        Task.run(user::close).join();
      } catch (AssertionError e) {
        throw new AssertionError("when work " + work + " faults: " + e.getMessage(), e);
      }
    }
    assertThat(lost).isGreaterThan(2);
  }

  @Tag("slow")
  @Timeout(600)
  @ParameterizedTest
  @EnumSource(names = {"PIPELINE", "THREADS", "SOLVER"})
  void theLongerExamplesFailAsCleanly(Example example) {
    assumeTrue(example == Example.SOLVER || HostCompilers.any(), "this needs g++ or clang++");
    eachFailureIsNamedAndLeaksNothing(example);
    eachFaultIsNamedAndLeaksNothing(example);
  }

  /** Returns what the example threw, or null. It fails if the example hangs. */
  private static Throwable outcome(Example example, Gpu gpu) {
    try {
      return Task.<Throwable>call(
              () -> {
                example.run(gpu);
                return null;
              })
          .join();
    } catch (CompletionException wrapped) {
      return wrapped.getCause();
    } catch (RuntimeException e) {
      return e;
    }
  }

  private static void assertNothingReserved(Gpu gpu) {
    Task.run(gpu::trim).join();
    MemoryStats stats = gpu.stats();
    assertThat(stats.pinned().reservedBytes()).isZero();
    assertThat(stats.managed().reservedBytes()).isZero();
    assertThat(stats.device().reservedBytes()).isZero();
  }

  private static void closeAndAssertTheCardIsEmpty(Gpu user, Gpu card) {
    Task.run(user::close).join();
    try (var whole = card.allocateDevice(card.capabilities().totalMemory())) {
      assertThat(whole.isOpen()).isTrue();
    }
  }
}
