package dev.unibuf.examples;

import dev.unibuf.Backend;
import dev.unibuf.Blas;
import dev.unibuf.Gpu;
import dev.unibuf.HostView;
import dev.unibuf.MirroredMemory;
import dev.unibuf.Transpose;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntBinaryOperator;

/**
 * Multiplies matrices that are several times larger than the device budget. Each block is mirrored
 * memory, so unibuf brings it to the card when a product needs it, and evicts another for room.
 */
public final class BlockedProduct {
  private static final int BLOCKS = 6;
  private static final int SIDE = 128;

  /** The three matrices have 108 blocks. */
  private static final int BLOCKS_ON_CARD = 12;

  private BlockedProduct() {}

  public static void main(String[] arguments) {
    long budget = (long) BLOCKS_ON_CARD * SIDE * SIDE * Float.BYTES;
    try (Gpu gpu = Gpu.builder().backend(Backend.AUTO).deviceBudget(budget).open()) {
      run(gpu, BLOCKS, SIDE);
    }
  }

  /**
   * Multiplies matrices of {@code blocks} by {@code blocks} square blocks, and checks the result.
   */
  public static void run(Gpu gpu, int blocks, int side) {
    IntBinaryOperator left = (row, column) -> (row + 2 * column) % 7 - 3;
    IntBinaryOperator right = (row, column) -> (3 * row + column) % 5 - 2;
    try (Matrix a = new Matrix(gpu, blocks, side);
        Matrix b = new Matrix(gpu, blocks, side);
        Matrix c = new Matrix(gpu, blocks, side)) {
      a.fill(left);
      b.fill(right);
      c.fill((row, column) -> 0);

      Blas blas = gpu.stream().blas();
      for (int i = 0; i < blocks; i++) {
        for (int j = 0; j < blocks; j++) {
          for (int k = 0; k < blocks; k++) {
            blas.sgemm(
                Transpose.NO,
                Transpose.NO,
                side,
                side,
                side,
                1,
                a.block(i, k),
                side,
                b.block(k, j),
                side,
                1,
                c.block(i, j),
                side);
          }
          // Once a block is fresh on the host too, it is among the first to give up its room.
          gpu.stream().prefetchToHost(c.block(i, j));
        }
      }

      int order = blocks * side;
      for (int row = 0; row < order; row += side - 1) {
        for (int column = 0; column < order; column += side / 2 + 1) {
          int expected = 0;
          for (int k = 0; k < order; k++) {
            expected += left.applyAsInt(row, k) * right.applyAsInt(k, column);
          }
          if (c.get(row, column) != expected) {
            throw new IllegalStateException(
                "c[%d, %d] is %s, not %d".formatted(row, column, c.get(row, column), expected));
          }
        }
      }
      System.out.printf("Multiplied matrices of order %d: %s.%n", order, gpu.stats().mirrored());
    }
  }

  /** A square matrix in square blocks, each of which is stored column after column. */
  private static final class Matrix implements AutoCloseable {
    private final Gpu gpu;
    private final int blocks;
    private final int side;
    private final List<MirroredMemory> parts = new ArrayList<>();

    Matrix(Gpu gpu, int blocks, int side) {
      this.gpu = gpu;
      this.blocks = blocks;
      this.side = side;
    }

    void fill(IntBinaryOperator entry) {
      for (int at = 0; at < blocks * blocks; at++) {
        parts.add(gpu.allocateMirrored((long) side * side * Float.BYTES));
        try (HostView view = parts.get(at).overwrite()) {
          FloatBuffer values = view.floats();
          for (int i = 0; i < side * side; i++) {
            values.put(
                entry.applyAsInt(at / blocks * side + i % side, at % blocks * side + i / side));
          }
        }
      }
    }

    MirroredMemory block(int row, int column) {
      return parts.get(row * blocks + column);
    }

    float get(int row, int column) {
      long index = (long) (column % side) * side + row % side;
      return block(row / side, column / side).getFloat(index * Float.BYTES);
    }

    @Override
    public void close() {
      parts.forEach(MirroredMemory::close);
    }
  }
}
