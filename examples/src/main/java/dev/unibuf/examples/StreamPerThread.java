package dev.unibuf.examples;

import dev.unibuf.Attach;
import dev.unibuf.Backend;
import dev.unibuf.Gpu;
import dev.unibuf.GpuModule;
import dev.unibuf.GpuStream;
import dev.unibuf.HostView;
import dev.unibuf.Kernel;
import dev.unibuf.LaunchShape;
import dev.unibuf.ManagedMemory;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Gives each thread a stream, and managed memory that is attached to it. A thread then waits only
 * for its own work, even on a card where the host cannot touch global memory while any kernel runs.
 */
public final class StreamPerThread {
  private static final int THREADS = 4;
  private static final int TURNS = 20;
  private static final int N = 4096;
  private static final String SOURCE =
      """
      extern "C" __global__ void add(int *values, int n, int amount) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) values[i] += amount;
      }
      """;

  private StreamPerThread() {}

  public static void main(String[] arguments) {
    try (Gpu gpu = Gpu.builder().backend(Backend.AUTO).open()) {
      run(gpu);
    }
  }

  /** Runs the threads, each of which checks its own results. */
  public static void run(Gpu gpu) {
    try (GpuModule module = gpu.compile(SOURCE)) {
      Kernel add = module.kernel("add");
      CompletableFuture.allOf(
              IntStream.rangeClosed(1, THREADS)
                  .mapToObj(id -> onNewThread(() -> work(gpu, add, id)))
                  .toArray(CompletableFuture<?>[]::new))
          .join();
      System.out.println(THREADS + " threads each took " + TURNS + " turns with the GPU.");
    }
  }

  private static void work(Gpu gpu, Kernel add, int id) {
    try (GpuStream stream = gpu.newStream("worker-" + id);
        ManagedMemory values = gpu.allocateManaged((long) N * Integer.BYTES, Attach.HOST)) {
      stream.attach(values, Attach.STREAM);
      for (int turn = 0; turn < TURNS; turn++) {
        try (HostView view = values.write()) {
          for (int i = 0; i < N; i++) {
            view.ints().put(i, i * turn);
          }
        }
        stream.launch(add, LaunchShape.covering(N, 256), values, N, id);
        try (HostView view = values.read()) {
          for (int i = 0; i < N; i++) {
            if (view.ints().get(i) != i * turn + id) {
              throw new IllegalStateException(stream + " gave " + view.ints().get(i) + " at " + i);
            }
          }
        }
      }
    }
  }

  private static CompletableFuture<Void> onNewThread(Runnable work) {
    return CompletableFuture.runAsync(work, task -> new Thread(task).start());
  }
}
