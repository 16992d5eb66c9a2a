package dev.unibuf.tests;

import dev.unibuf.Gpu;
import dev.unibuf.GpuUnavailableException;
import dev.unibuf.MappedMemory;
import dev.unibuf.Transpose;

/** What the tests run in JVMs of their own. These use nothing but unibuf and the JDK. */
final class Programs {
  private Programs() {}

  static final class Describe {
    private Describe() {}

    public static void main(String[] arguments) {
      try (Gpu gpu = Gpu.open()) {
        System.out.println(gpu.describe());
      }
    }
  }

  /** Prints a line for whether CUDA is there, and one for each of two opens. */
  static final class OpenTwice {
    private OpenTwice() {}

    public static void main(String[] arguments) {
      System.out.println("reason: " + Gpu.unavailableReason().orElse("none").replace('\n', ' '));
      for (int i = 0; i < 2; i++) {
        try (Gpu gpu = Gpu.open()) {
          System.out.println("opened: " + gpu.backend());
        } catch (GpuUnavailableException e) {
          System.out.println("refused: " + e.getMessage().replace('\n', ' '));
        }
      }
    }
  }

  static final class CopyAroundSgemm {
    private CopyAroundSgemm() {}

    public static void main(String[] arguments) {
      try (Gpu gpu = Gpu.open();
          MappedMemory a = gpu.allocateMapped(4);
          MappedMemory c = gpu.allocateMapped(4)) {
        a.setFloat(0, 3);
        try {
          gpu.stream().blas().sgemm(Transpose.NO, Transpose.NO, 1, 1, 1, 1, a, 1, a, 1, 0, c, 1);
        } catch (GpuUnavailableException e) {
          System.out.println("refused: " + e.getMessage());
        }
        gpu.stream().copy(a, c);
        System.out.println("copied: " + c.getFloat(0));
      }
    }
  }

  /** Returns from {@code main} with everything open and work in flight. */
  static final class CloseNothing {
    private CloseNothing() {}

    public static void main(String[] arguments) {
      Gpu gpu = Gpu.open();
      gpu.allocateMapped(4).write();
      gpu.newStream().copy(gpu.allocateMapped(1 << 20), gpu.allocateDevice(1 << 20));
      System.out.println("returning");
    }
  }
}
