package dev.unibuf.tests.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.unibuf.DeviceLostException;
import dev.unibuf.Simulator;
import dev.unibuf.examples.BatchingServer;
import dev.unibuf.examples.BlockedProduct;
import dev.unibuf.examples.ConjugateGradient;
import dev.unibuf.examples.Pipeline;
import dev.unibuf.examples.StreamPerThread;
import dev.unibuf.tests.support.ChildJvm;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Each example checks its own result, and fails if that is wrong. */
class WorkExamplesTest extends GpuSuite {
  private static final float[] DOUBLING = {2};

  private static String run(Class<?> example, String... arguments) throws Exception {
    return new ChildJvm().run(example, arguments).succeeded();
  }

  @Test
  void thePipelineDigestsAFile() throws Exception {
    assumeKernelsRun();
    assertThat(run(Pipeline.class)).contains("The digest of 5 chunks is right.");
  }

  @Test
  void thePipelineComparesItselfWithStagesInTurn() throws Exception {
    assumeKernelsRun();
    assertThat(run(Pipeline.class, "compare", "1")).containsPattern("in turn .* ratio \\d");
  }

  @Test
  void theSolverConverges() throws Exception {
    assertThat(run(ConjugateGradient.class)).containsPattern("512 unknowns in \\d\\d steps");
  }

  @Test
  void theBlockedProductRunsInANinthOfItsSize() throws Exception {
    assertThat(run(BlockedProduct.class)).containsPattern("order 768: .* \\d{3} eviction");
  }

  @Test
  void eachThreadTakesTurnsWithItsOwnStream() throws Exception {
    assumeKernelsRun();
    assertThat(run(StreamPerThread.class)).contains("4 threads each took 20 turns");
  }

  @Test
  void theServerAnswersEveryRequest() throws Exception {
    assertThat(run(BatchingServer.class)).contains("1000 requests got the right answer.");
  }

  @Test
  void theServerKeepsManyThreadsRowsApartThroughFullBatches() {
    BatchingServer server = keep(new BatchingServer(gpu, DOUBLING, 1, 1, 3));
    List<Task<Void>> clients = new ArrayList<>();
    for (int client = 0; client < 8; client++) {
      int first = 100 * client;
      clients.add(
          Task.run(
              () -> {
                for (int i = first; i < first + 100; i++) {
                  assertThat(server.submit(new float[] {i}).join()).containsExactly(2f * i);
                }
              }));
    }
    clients.forEach(Task::join);
  }

  @Test
  void closingTheServerAnswersWhatItAcceptedAndRefusesMore() {
    BatchingServer server = new BatchingServer(gpu, DOUBLING, 1, 1, 4);
    assertRefused(IllegalArgumentException.class, () -> server.submit(new float[2]), "not 2");
    CompletableFuture<float[]> accepted = server.submit(new float[] {3});
    server.close();
    assertThat(accepted.getNow(null)).containsExactly(6);
    assertRefused(IllegalStateException.class, () -> server.submit(new float[1]), "closed");
  }

  @Test
  void aFaultFailsTheServersFutures() {
    Simulator simulator = simulate();
    BatchingServer server = keep(new BatchingServer(gpu, DOUBLING, 1, 1, 4));
    simulator.faultNextWork();
    for (int i = 0; i < 2; i++) {
      assertThatThrownBy(server.submit(new float[1])::join)
          .hasCauseInstanceOf(DeviceLostException.class);
    }
  }
}
