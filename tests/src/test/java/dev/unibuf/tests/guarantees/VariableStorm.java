package dev.unibuf.tests.guarantees;

import static java.util.concurrent.locks.LockSupport.parkNanos;
import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AccessConflictException;
import dev.unibuf.DeviceMemory;
import dev.unibuf.Gpu;
import dev.unibuf.GpuGraph;
import dev.unibuf.GpuModule;
import dev.unibuf.GpuStream;
import dev.unibuf.LaunchShape;
import dev.unibuf.Use;
import dev.unibuf.tests.support.SmallPieces;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;

/**
 * One module, which any number of threads launch, replace with its own image, and stamp the
 * variable of. An upload has four pieces, so a kernel that sees two stamps ran beside one.
 */
final class VariableStorm implements AutoCloseable {
  private static final int INTS = 16;
  private static final String SOURCE =
      """
      __device__ int stamps[16];
      extern "C" __global__ void reveal(int *out) { out[threadIdx.x] = stamps[threadIdx.x]; }
      """;

  final LongAdder reads = new LongAdder();

  private final Gpu gpu;
  private final AtomicReference<GpuModule> current;

  VariableStorm(Gpu gpu) {
    this.gpu = SmallPieces.on(gpu);
    current = new AtomicReference<>(gpu.compile(SOURCE));
  }

  /** Makes a few calls. Finding the module closed or its variable lent is allowed. */
  void step(SplittableRandom random) {
    GpuModule module = current.get();
    try (GpuStream stream = gpu.newStream()) {
      switch (random.nextInt(16)) {
        case 0 -> current.getAndSet(gpu.loadModule(module.image())).close();
        case 1 ->
            stream.lend(List.of(Use.read(module.global("stamps"))), loan -> parkNanos(50_000));
        case 2, 3, 4, 5, 6, 7 -> stamp(stream, module, random.nextInt());
        default -> reveal(stream, module, random.nextBoolean());
      }
    } catch (AccessConflictException lent) {
      assertThat(lent).hasMessageMatching("(?s).*(lent|loan).*");
    } catch (IllegalStateException closed) {
      assertThat(closed).hasMessageContaining("closed");
    }
  }

  private static void stamp(GpuStream stream, GpuModule module, int stamp) {
    int[] values = new int[INTS];
    Arrays.fill(values, stamp);
    stream.upload(values, module.global("stamps"));
  }

  private void reveal(GpuStream stream, GpuModule module, boolean inGraph) {
    try (DeviceMemory out = gpu.allocateDevice(INTS * Integer.BYTES)) {
      Runnable launch = () -> stream.launch(module.kernel("reveal"), LaunchShape.of(1, INTS), out);
      if (inGraph) {
        try (GpuGraph graph = stream.record(launch)) {
          stream.replay(graph);
        }
      } else {
        launch.run();
      }
      int[] values = new int[INTS];
      stream.download(out, values);
      assertThat(values).containsOnly(values[0]);
      reads.increment();
    }
  }

  @Override
  public void close() {
    current.get().close();
  }
}
