package dev.unibuf.examples;

import dev.unibuf.Backend;
import dev.unibuf.DeviceLostException;
import dev.unibuf.DeviceMemory;
import dev.unibuf.Gpu;
import dev.unibuf.GpuModule;
import dev.unibuf.LaunchShape;
import java.util.stream.IntStream;

/**
 * A kernel that lacks a barrier. A card runs it without complaint, and is often right by luck. The
 * simulator reports the race every time.
 */
public final class MissingBarrier {
  public static final String BROKEN =
      """
      __global__ void reverse(int *values) {
        __shared__ int tile[64];
        tile[threadIdx.x] = values[threadIdx.x];
        values[threadIdx.x] = tile[63 - threadIdx.x];
      }
      """;

  public static final String MENDED =
      BROKEN.replace("= values[threadIdx.x];", "= values[threadIdx.x];\n  __syncthreads();");

  private MissingBarrier() {}

  public static void main(String[] arguments) {
    try (Gpu gpu = Gpu.builder().backend(Backend.SIMULATOR).open()) {
      System.out.println("With the barrier, the first value is " + reversed(gpu, MENDED)[0] + ".");
      try {
        reversed(gpu, BROKEN);
      } catch (DeviceLostException fault) {
        System.out.println("Without it, " + fault.getMessage());
      }
    }
  }

  /** Gives the numbers from 0 to 63 to the kernel in {@code source}, and returns what it leaves. */
  public static int[] reversed(Gpu gpu, String source) {
    int[] values = IntStream.range(0, 64).toArray();
    try (GpuModule module = gpu.compile(source);
        DeviceMemory memory = gpu.allocateDevice((long) values.length * Integer.BYTES)) {
      gpu.stream().upload(values, memory);
      gpu.stream().launch(module.kernel("reverse"), LaunchShape.of(1, values.length), memory);
      gpu.stream().download(memory, values);
    }
    return values;
  }
}
