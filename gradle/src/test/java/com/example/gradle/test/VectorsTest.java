package com.example.gradle.test;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.example.gradle.Vectors;
import dev.unibuf.Gpu;
import dev.unibuf.junit.GpuTest;

class VectorsTest {
  /** Runs on CUDA where there is a GPU, and on the simulator where there is none. */
  @GpuTest
  void measuresAVector(Gpu gpu) {
    assertEquals(13, Vectors.length(gpu, 3, 4, 12));
  }
}
