package dev.unibuf;

/**
 * A whole allocation that the host cannot reach. It is public only because the compiler infers it
 * for a mix of regions. Name {@link Memory} instead.
 */
public abstract class AllocationSpan extends Span implements Memory {
  AllocationSpan(Allocation allocation) {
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
