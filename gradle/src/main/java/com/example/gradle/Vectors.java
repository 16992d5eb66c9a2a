package com.example.gradle;

import dev.unibuf.Gpu;
import dev.unibuf.HostView;
import dev.unibuf.MappedMemory;

/** Vector arithmetic on a GPU. */
public final class Vectors {
  private Vectors() {}

  /** Returns the Euclidean length of a vector that is not empty. */
  public static double length(Gpu gpu, float... vector) {
    try (MappedMemory x = gpu.allocateMapped((long) vector.length * Float.BYTES)) {
      try (HostView view = x.write()) {
        view.floats().put(vector);
      }
      return Math.sqrt(gpu.stream().blas().sdot(vector.length, x, 1, x, 1));
    }
  }
}
