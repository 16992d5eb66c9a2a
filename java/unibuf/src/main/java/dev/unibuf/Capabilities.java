package dev.unibuf;

/** What a card can do. */
public final class Capabilities {
  private final String name;
  private final int device;
  private final String computeCapability;
  private final long totalMemory;
  private final boolean canMapHostMemory;
  private final boolean managedMemory;
  private final boolean concurrentManagedAccess;
  private final boolean hostRegister;
  private final boolean readOnlyHostRegister;

  /** Reads what {@link Native#capabilities} returns. */
  Capabilities(String encoded) {
    String[] fields = encoded.split(" ", 9);
    device = Integer.parseInt(fields[0]);
    computeCapability = fields[1];
    totalMemory = Long.parseLong(fields[2]);
    canMapHostMemory = Boolean.parseBoolean(fields[3]);
    managedMemory = Boolean.parseBoolean(fields[4]);
    concurrentManagedAccess = Boolean.parseBoolean(fields[5]);
    hostRegister = Boolean.parseBoolean(fields[6]);
    readOnlyHostRegister = Boolean.parseBoolean(fields[7]);
    name = fields[8];
  }

  /** Returns the product's name, such as {@code NVIDIA H100 80GB HBM3}. */
  public String name() {
    return name;
  }

  /** Returns the card's index among the devices that this process sees. */
  public int device() {
    return device;
  }

  /** Returns the compute capability, such as {@code 9.0}. */
  public String computeCapability() {
    return computeCapability;
  }

  /** Returns the size of the card's memory. */
  public long totalMemory() {
    return totalMemory;
  }

  /** Returns whether the card has {@link MappedMemory}. */
  public boolean canMapHostMemory() {
    return canMapHostMemory;
  }

  /** Returns whether the card has {@link ManagedMemory}. */
  public boolean managedMemory() {
    return managedMemory;
  }

  /**
   * Returns whether the host may touch managed memory while the GPU works. A card without this is
   * <i>limited</i>, as on Windows, WSL and many Jetsons: see {@link Attach}.
   */
  public boolean concurrentManagedAccess() {
    return concurrentManagedAccess;
  }

  /** Returns whether the user's own buffers can be registered. */
  public boolean hostRegister() {
    return hostRegister;
  }

  /** Returns whether read-only buffers can be registered. */
  public boolean readOnlyHostRegister() {
    return readOnlyHostRegister;
  }

  @Override
  public String toString() {
    return ("device %d: %s, compute capability %s, %d MiB, canMapHostMemory=%s, managedMemory=%s,"
            + " concurrentManagedAccess=%s, hostRegister=%s, readOnlyHostRegister=%s")
        .formatted(
            device,
            name,
            computeCapability,
            totalMemory >> 20,
            canMapHostMemory,
            managedMemory,
            concurrentManagedAccess,
            hostRegister,
            readOnlyHostRegister);
  }
}
