package dev.unibuf;

/**
 * A whole allocation that the host can reach. It is public only because the compiler infers it for
 * a mix of regions. Name {@link HostMemory} instead.
 */
public abstract class HostAllocationSpan extends HostSpan implements HostMemory {
  HostAllocationSpan(Allocation allocation) {
    super(allocation, 0, allocation.size);
  }

  @Override
  public String label() {
    return allocation.label();
  }

  @Override
  public boolean isOpen() {
    return allocation.isOpen();
  }

  @Override
  public void close() {
    allocation.close();
  }
}
