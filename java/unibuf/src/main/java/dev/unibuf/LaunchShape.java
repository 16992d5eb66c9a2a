package dev.unibuf;

import java.util.Arrays;

/**
 * The grid, the block and the dynamic shared memory of a launch. It is immutable. A launch checks
 * it against the card and the kernel.
 */
public final class LaunchShape {
  static final int WORDS = 7;

  /** The grid along x, y and z, the block likewise, and the shared memory. */
  final long[] words;

  LaunchShape(long... words) {
    this.words = words;
  }

  /** Returns a line of {@code blocks} blocks of {@code threadsPerBlock} threads. */
  public static LaunchShape of(long blocks, int threadsPerBlock) {
    return new LaunchShape(blocks, 1, 1, threadsPerBlock, 1, 1, 0);
  }

  /**
   * Returns the fewest blocks that give each of {@code elements} a thread.
   *
   * @throws IllegalArgumentException unless both numbers are positive
   */
  public static LaunchShape covering(long elements, int threadsPerBlock) {
    if (elements <= 0 || threadsPerBlock <= 0) {
      throw new IllegalArgumentException(
          "cannot cover %d elements with blocks of %d threads: both must be at least 1."
              .formatted(elements, threadsPerBlock));
    }
    return of((elements - 1) / threadsPerBlock + 1, threadsPerBlock);
  }

  /** Returns a grid of blocks of one thread. Go on with {@link #withBlock}. */
  public static LaunchShape grid(long x, long y, long z) {
    return new LaunchShape(x, y, z, 1, 1, 1, 0);
  }

  /** Sets the threads in each block. */
  public LaunchShape withBlock(int x, int y, int z) {
    return new LaunchShape(gridX(), gridY(), gridZ(), x, y, z, sharedMemory());
  }

  /** Sets the bytes of {@code extern __shared__} memory for each block. */
  public LaunchShape withSharedMemory(long bytes) {
    return new LaunchShape(gridX(), gridY(), gridZ(), blockX(), blockY(), blockZ(), bytes);
  }

  /** Returns {@code gridDim.x}. */
  public long gridX() {
    return words[0];
  }

  /** Returns {@code gridDim.y}. */
  public long gridY() {
    return words[1];
  }

  /** Returns {@code gridDim.z}. */
  public long gridZ() {
    return words[2];
  }

  /** Returns {@code blockDim.x}. */
  public int blockX() {
    return (int) words[3];
  }

  /** Returns {@code blockDim.y}. */
  public int blockY() {
    return (int) words[4];
  }

  /** Returns {@code blockDim.z}. */
  public int blockZ() {
    return (int) words[5];
  }

  /** Returns the bytes of dynamic shared memory. */
  public long sharedMemory() {
    return words[6];
  }

  @Override
  public String toString() {
    return "grid %s, block %s, %d bytes shared"
        .formatted(
            Arrays.toString(Arrays.copyOfRange(words, 0, 3)),
            Arrays.toString(Arrays.copyOfRange(words, 3, 6)),
            sharedMemory());
  }
}
