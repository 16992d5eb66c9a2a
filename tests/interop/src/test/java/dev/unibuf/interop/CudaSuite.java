package dev.unibuf.interop;

import static dev.unibuf.Transpose.NO;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.unibuf.Backend;
import dev.unibuf.DeviceMemory;
import dev.unibuf.Gpu;
import dev.unibuf.GpuStream;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test a real GPU, or skips it. */
abstract class CudaSuite {
  private static final int SLOW_ORDER = 4096;

  Gpu gpu;
  GpuStream stream;

  @BeforeEach
  final void openGpu() {
    Optional<String> reason = Gpu.unavailableReason();
    assumeTrue(reason.isEmpty(), reason::orElseThrow);
    gpu = open();
    stream = gpu.stream();
  }

  @AfterEach
  final void closeGpu() {
    if (gpu != null) {
      gpu.close();
    }
  }

  static Gpu open() {
    return Gpu.builder().backend(Backend.CUDA).managedBudget(1 << 20).open();
  }

  /** Makes the stream's next work late, so that a missing wait gives stale data. */
  final void delay(GpuStream late) {
    int n = SLOW_ORDER;
    try (DeviceMemory a = gpu.allocateDevice((long) n * n * Float.BYTES);
        DeviceMemory c = gpu.allocateDevice(a.byteSize())) {
      for (int i = 0; i < 4; i++) {
        late.blas().sgemm(NO, NO, n, n, n, 1, a, n, a, n, 0, c, n);
      }
    }
  }

  /** Every CUDA library returns 0 for success. */
  static void check(int status) {
    assertEquals(0, status, "the other library's status");
  }
}
