package dev.unibuf;

/** Memory on the card. The GPU reaches it fastest, and the host only through copies. */
public final class DeviceMemory extends Span implements Memory {
  DeviceMemory(Allocation allocation) {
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
