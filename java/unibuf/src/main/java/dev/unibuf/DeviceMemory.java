package dev.unibuf;

/** Memory on the card. The GPU reaches it fastest, and the host only through copies. */
public final class DeviceMemory extends AllocationSpan implements Memory {
  DeviceMemory(Allocation allocation) {
    super(allocation);
  }
}
