package dev.unibuf.examples;

import dev.unibuf.AccessConflictException;
import dev.unibuf.AllocationOptions;
import dev.unibuf.Attach;
import dev.unibuf.Backend;
import dev.unibuf.Gpu;
import dev.unibuf.HostView;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import java.nio.FloatBuffer;

/** A dot product, first through a buffer that is revoked and then through a guarded view. */
public final class DotProduct {
  private DotProduct() {}

  public static void main(String[] arguments) {
    try (Gpu gpu = Gpu.builder().backend(Backend.AUTO).open()) {
      System.out.println("Backend: " + gpu.backend() + ", " + gpu.capabilities().name());
      run(gpu);
    }
  }

  /** Computes the product in both ways. */
  public static void run(Gpu gpu) {
    withRevokedBuffer(gpu);
    withGuardedView(gpu);
  }

  private static void withRevokedBuffer(Gpu gpu) {
    try (ManagedMemory x =
        gpu.allocateManaged(10 * Float.BYTES, Attach.HOST, AllocationOptions.labelled("x"))) {
      FloatBuffer values = x.asByteBuffer().asFloatBuffer();
      for (int i = 0; i < 10; i++) {
        values.put(i, i);
      }

      gpu.stream().attach(x, Attach.GLOBAL); // hands x over: `values` is revoked
      System.out.println("x . x = " + gpu.stream().blas().sdot(10, x, 1, x, 1));

      try {
        System.out.println(values.get(0));
      } catch (IllegalStateException e) {
        System.out.println("Misuse caught: " + x.lastRevocation().orElseThrow());
      }
    }
  }

  private static void withGuardedView(Gpu gpu) {
    try (MappedMemory y = gpu.allocateMapped(10 * Float.BYTES, AllocationOptions.labelled("y"))) {
      try (HostView view = y.write()) {
        for (int i = 0; i < 10; i++) {
          view.floats().put(i, i);
        }
        try {
          gpu.stream().blas().sscal(10, 2, y, 1); // too early: the view is still open
        } catch (AccessConflictException e) {
          System.out.println("Misuse caught: " + e.getMessage());
        }
      }
      System.out.println("y . y = " + gpu.stream().blas().sdot(10, y, 1, y, 1) + " (guarded)");
    }
  }
}
