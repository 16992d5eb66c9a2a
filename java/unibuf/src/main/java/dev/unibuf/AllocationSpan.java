package dev.unibuf;

/** A whole allocation that the host cannot reach. */
abstract class AllocationSpan extends Span implements Memory {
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
