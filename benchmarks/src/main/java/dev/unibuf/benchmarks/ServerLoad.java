package dev.unibuf.benchmarks;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Clients that each keep a window of requests in flight at a batching server. */
final class ServerLoad implements Trial {
  /** The rows and the columns of the server's matrix. */
  static final int WIDTH = 512;

  static final int CAPACITY = 128;

  private static final int CLIENTS = 8;
  private static final int WINDOW = 16;

  private final Function<float[], CompletableFuture<float[]>> server;
  private final ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);

  private record Request(long sent, float factor, CompletableFuture<float[]> answer) {}

  ServerLoad(Function<float[], CompletableFuture<float[]>> server) {
    this.server = server;
    Fixtures.keep(threads::shutdown);
  }

  static float[] matrix() {
    return Samples.array(WIDTH * WIDTH);
  }

  @Override
  public Map<String, Double> round(int millis) throws Exception {
    long start = System.nanoTime();
    long end = start + millis * 1_000_000L;
    List<Callable<LongStream>> clients =
        IntStream.range(0, CLIENTS).<Callable<LongStream>>mapToObj(i -> () -> ask(i, end)).toList();
    List<Future<LongStream>> finished = threads.invokeAll(clients);
    double elapsed = (double) (System.nanoTime() - start);
    LongStream all = LongStream.empty();
    for (Future<LongStream> client : finished) {
      all = LongStream.concat(all, client.get());
    }
    long[] latencies = all.toArray();
    Arrays.sort(latencies);
    return Map.of(
        "nanos",
        elapsed / latencies.length,
        "p99",
        (double) latencies[latencies.length * 99 / 100]);
  }

  /** Asks for multiples of one of the matrix's rows, and returns the latencies. */
  private LongStream ask(int client, long end) {
    LongStream.Builder latencies = LongStream.builder();
    Queue<Request> window = new ArrayDeque<>();
    float[] row = new float[WIDTH];
    int sent = 0;
    do {
      while (window.size() < WINDOW && (sent == 0 || System.nanoTime() < end)) {
        row[client] = 1 + sent++ % 64;
        window.add(new Request(System.nanoTime(), row[client], server.apply(row)));
      }
      Request oldest = window.remove();
      float last = oldest.answer.join()[WIDTH - 1];
      latencies.add(System.nanoTime() - oldest.sent);
      Trial.require(last == oldest.factor * Samples.at((client + 1) * WIDTH - 1), "a product");
    } while (!window.isEmpty());
    return latencies.build();
  }
}
