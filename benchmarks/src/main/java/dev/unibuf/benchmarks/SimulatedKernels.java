package dev.unibuf.benchmarks;

import dev.unibuf.Backend;
import dev.unibuf.Gpu;
import dev.unibuf.GpuModule;
import dev.unibuf.Kernel;
import dev.unibuf.LaunchShape;
import dev.unibuf.MappedMemory;
import dev.unibuf.Use;
import java.util.Map;

/** What it costs the simulator to build a kernel, and to run it with every check on. */
final class SimulatedKernels {
  private static final String SAXPY =
      """
      __global__ void saxpy(int n, float a, const float *x, float *y) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = a * x[i] + y[i];
      }
      """;

  private final Gpu gpu = Fixtures.keep(Gpu.builder().backend(Backend.SIMULATOR).open());
  private final int threads;
  private final MappedMemory x;
  private final MappedMemory y;

  SimulatedKernels(int threads) {
    this.threads = threads;
    x = gpu.allocateMapped((long) threads * Float.BYTES);
    y = gpu.allocateMapped((long) threads * Float.BYTES);
    gpu.stream().fillFloats(x, 2);
  }

  Trial eachThread() {
    Kernel saxpy = gpu.compile(SAXPY).kernel("saxpy");
    return millis -> Map.of("nanos", time(() -> launch(saxpy)) / threads);
  }

  /** Each round has source that no build has seen. */
  Trial firstLaunch() {
    Runnable fromSource =
        () -> {
          try (GpuModule module = gpu.compile(SAXPY + "// " + System.nanoTime())) {
            launch(module.kernel("saxpy"));
          }
        };
    return millis -> Map.of("nanos", time(fromSource));
  }

  private void launch(Kernel saxpy) {
    gpu.stream().launch(saxpy, LaunchShape.covering(threads, 256), threads, 3f, Use.read(x), y);
    gpu.stream().synchronize();
  }

  private double time(Runnable work) {
    gpu.stream().fillFloats(y, 1);
    gpu.stream().synchronize();
    long start = System.nanoTime();
    work.run();
    long nanos = System.nanoTime() - start;
    Trial.require(y.getFloat(y.byteSize() - Float.BYTES) == 7, "the last of saxpy's values");
    return (double) nanos;
  }
}
