package dev.unibuf;

/**
 * The card that the {@link Simulator} poses as. It is immutable: pass it to {@link
 * Gpu.Builder#simulatedCard}.
 */
public final class SimulatedCard {
  private static final int CONCURRENT = 1;
  private static final int MAPPED = 2;
  private static final int MANAGED = 4;
  private static final int BLAS = 8;
  private static final int SEEDED = 16;
  private static final SimulatedCard FULL =
      new SimulatedCard(CONCURRENT | MAPPED | MANAGED | BLAS, 4L << 30, 1, 0);

  private final int features;
  private final long totalMemory;
  private final int devices;
  private final long seed;

  private SimulatedCard(int features, long totalMemory, int devices, long seed) {
    this.features = features;
    this.totalMemory = totalMemory;
    this.devices = devices;
    this.seed = seed;
  }

  /** Returns a card with every capability and 4 GiB, as the only device of its machine. */
  public static SimulatedCard full() {
    return FULL;
  }

  /** Returns a card like {@link #full()} with no {@link Capabilities#concurrentManagedAccess}. */
  public static SimulatedCard limited() {
    return FULL.without(CONCURRENT);
  }

  /** Takes mapped memory and registration away. */
  public SimulatedCard withoutMappedMemory() {
    return without(MAPPED);
  }

  /** Takes managed memory away. */
  public SimulatedCard withoutManagedMemory() {
    return without(MANAGED);
  }

  /** Poses as a machine that has a driver but no cuBLAS. */
  public SimulatedCard withoutBlas() {
    return without(BLAS);
  }

  /** Sets the size of the card's memory, which must be positive. */
  public SimulatedCard withTotalMemory(long bytes) {
    return new SimulatedCard(features, positive("totalMemory", bytes), devices, seed);
  }

  /** Poses as a machine with this many such cards, for {@link Gpu.Builder#device}. */
  public SimulatedCard withDevices(int count) {
    return new SimulatedCard(features, totalMemory, (int) positive("devices", count), seed);
  }

  /**
   * Makes the streams hesitate as the seed says, so that different seeds interleave differently.
   */
  public SimulatedCard withScheduleSeed(long seed) {
    return new SimulatedCard(features | SEEDED, totalMemory, devices, seed);
  }

  private SimulatedCard without(int feature) {
    return new SimulatedCard(features & ~feature, totalMemory, devices, seed);
  }

  private static long positive(String name, long value) {
    if (value <= 0) {
      throw new IllegalArgumentException(name + " is " + value + ", but must be at least 1.");
    }
    return value;
  }

  /** Returns the card as {@link Native#openSimulator} takes it. */
  long[] words() {
    return new long[] {features, totalMemory, devices, seed};
  }

  /** Returns {@code full} or {@code limited}, as the setting {@code unibuf.simulator.card} does. */
  @Override
  public String toString() {
    return (features & CONCURRENT) != 0 ? "full" : "limited";
  }
}
