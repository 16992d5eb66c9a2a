package dev.unibuf.examples;

import dev.unibuf.Attach;
import dev.unibuf.Backend;
import dev.unibuf.Blas;
import dev.unibuf.DeviceMemory;
import dev.unibuf.Gpu;
import dev.unibuf.GpuStream;
import dev.unibuf.HostView;
import dev.unibuf.ManagedMemory;
import dev.unibuf.Region;
import dev.unibuf.Transpose;
import java.util.List;

/** Solves {@code a x = b} by conjugate gradients, on managed memory that the host sets up. */
public final class ConjugateGradient {
  private static final int N = 512;
  private static final long VECTOR_BYTES = (long) N * Double.BYTES;

  private ConjugateGradient() {}

  public static void main(String[] arguments) {
    try (Gpu gpu = Gpu.builder().backend(Backend.AUTO).open()) {
      run(gpu);
    }
  }

  /** Sets a system up, solves it and checks the solution. */
  public static void run(Gpu gpu) {
    try (ManagedMemory a = gpu.allocateManaged(N * VECTOR_BYTES, Attach.HOST);
        ManagedMemory b = gpu.allocateManaged(VECTOR_BYTES, Attach.HOST);
        ManagedMemory x = gpu.allocateManaged(VECTOR_BYTES, Attach.HOST)) {
      // A symmetric, positive definite matrix, and the b for which x[i] is sin(i).
      try (HostView matrix = a.write();
          HostView vector = b.write()) {
        for (int i = 0; i < N; i++) {
          double sum = 0;
          for (int j = 0; j < N; j++) {
            double entry = 1.0 / (1 + Math.abs(i - j));
            matrix.doubles().put(entry);
            sum += entry * Math.sin(j);
          }
          vector.doubles().put(sum);
        }
      }

      GpuStream stream = gpu.stream();
      for (ManagedMemory memory : List.of(a, b, x)) {
        stream.attach(memory, Attach.GLOBAL);
        stream.prefetchToDevice(memory); // a hint, which spares the first step its page faults
      }
      int steps = solve(gpu, a, b, x);

      try (HostView solution = x.read()) {
        for (int i = 0; i < N; i++) {
          if (!(Math.abs(solution.doubles().get(i) - Math.sin(i)) < 1e-8)) {
            throw new IllegalStateException("x[" + i + "] is " + solution.doubles().get(i));
          }
        }
      }
      System.out.println("Solved for " + N + " unknowns in " + steps + " steps.");
    }
  }

  /** Starts from an {@code x} of zeros, and returns how many steps it took. */
  private static int solve(Gpu gpu, Region a, Region b, Region x) {
    Blas blas = gpu.stream().blas();
    try (DeviceMemory residual = gpu.allocateDevice(VECTOR_BYTES);
        DeviceMemory direction = gpu.allocateDevice(VECTOR_BYTES);
        DeviceMemory image = gpu.allocateDevice(VECTOR_BYTES)) {
      blas.dcopy(N, b, 1, residual, 1);
      blas.dcopy(N, b, 1, direction, 1);
      double error = blas.ddot(N, residual, 1, residual, 1);
      int steps = 0;
      for (; error > 1e-20 && steps < N; steps++) {
        blas.dgemv(Transpose.NO, N, N, 1, a, N, direction, 1, 0, image, 1);
        double length = error / blas.ddot(N, direction, 1, image, 1);
        blas.daxpy(N, length, direction, 1, x, 1);
        blas.daxpy(N, -length, image, 1, residual, 1);

        double before = error;
        error = blas.ddot(N, residual, 1, residual, 1);
        blas.dscal(N, error / before, direction, 1);
        blas.daxpy(N, 1, residual, 1, direction, 1);
      }
      return steps;
    }
  }
}
