package dev.unibuf;

import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Layouts.Triple;
import java.util.List;

/**
 * The grid, the block and the dynamic shared memory of a launch. It is immutable. A launch checks
 * it against the card and the kernel, and does nothing more if the grid has no blocks.
 */
public final class LaunchShape {
  final Layouts.LaunchShape layout;

  private LaunchShape(Triple grid, Triple block, long sharedMemory) {
    this.layout = new Layouts.LaunchShape(grid, block, sharedMemory);
  }

  /** Returns a line of {@code blocks} blocks of {@code threadsPerBlock} threads. */
  public static LaunchShape of(long blocks, int threadsPerBlock) {
    return new LaunchShape(new Triple(blocks, 1, 1), new Triple(threadsPerBlock, 1, 1), 0);
  }

  /**
   * Returns the fewest blocks that give each of {@code elements} a thread. For 0 elements there are
   * none, and the launch does nothing.
   *
   * @throws IllegalArgumentException if {@code elements} is negative, or a block has no thread
   */
  public static LaunchShape covering(long elements, int threadsPerBlock) {
    if (elements < 0 || threadsPerBlock <= 0) {
      throw new IllegalArgumentException(
          ("cannot cover %d elements with blocks of %d threads: there must be 0 or more elements,"
                  + " and at least 1 thread.")
              .formatted(elements, threadsPerBlock));
    }
    return of(-Math.floorDiv(-elements, threadsPerBlock), threadsPerBlock);
  }

  /** Returns a grid of blocks of one thread. Go on with {@link #withBlock}. */
  public static LaunchShape grid(long x, long y, long z) {
    return new LaunchShape(new Triple(x, y, z), new Triple(1, 1, 1), 0);
  }

  /** Sets the threads in each block. */
  public LaunchShape withBlock(int x, int y, int z) {
    return new LaunchShape(layout.grid(), new Triple(x, y, z), sharedMemory());
  }

  /** Sets the bytes of {@code extern __shared__} memory for each block. */
  public LaunchShape withSharedMemory(long bytes) {
    return new LaunchShape(layout.grid(), layout.block(), bytes);
  }

  /** Returns {@code gridDim.x}. */
  public long gridX() {
    return layout.grid().x();
  }

  /** Returns {@code gridDim.y}. */
  public long gridY() {
    return layout.grid().y();
  }

  /** Returns {@code gridDim.z}. */
  public long gridZ() {
    return layout.grid().z();
  }

  /** Returns {@code blockDim.x}. */
  public int blockX() {
    return (int) layout.block().x();
  }

  /** Returns {@code blockDim.y}. */
  public int blockY() {
    return (int) layout.block().y();
  }

  /** Returns {@code blockDim.z}. */
  public int blockZ() {
    return (int) layout.block().z();
  }

  /** Returns the bytes of dynamic shared memory. */
  public long sharedMemory() {
    return layout.sharedMemory();
  }

  @Override
  public String toString() {
    return "grid %s, block %s, %d bytes shared"
        .formatted(
            List.of(gridX(), gridY(), gridZ()),
            List.of(blockX(), blockY(), blockZ()),
            sharedMemory());
  }
}
