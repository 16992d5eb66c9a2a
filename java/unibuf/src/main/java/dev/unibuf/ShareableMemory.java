package dev.unibuf;

import java.lang.ref.Reference;

/**
 * Memory on the card that another process can import, from {@link Gpu#allocateShareable}. unibuf
 * orders this {@code Gpu}'s uses of it, and cannot see an importer's.
 */
public final class ShareableMemory extends AllocationSpan implements Memory {
  private volatile boolean zeroingQueued;

  private ShareableMemory(Allocation allocation) {
    super(allocation);
  }

  static ShareableMemory allocate(Gpu gpu, long bytes, AllocationOptions options) {
    long memory =
        gpu.deviceBudget.take(
            options.waitNanos,
            patient ->
                Native.allocateShareable(
                    gpu.handle(), bytes, options.label, options.zeroed, patient));
    return new ShareableMemory(Allocation.own(gpu, memory, bytes, Kind.SHAREABLE, options.label));
  }

  /**
   * Waits for the work queued so far that writes this memory, and returns a new descriptor for the
   * caller to close. The card keeps the bytes until this memory, every descriptor and every import
   * are closed. The first export counts as a read on {@link Gpu#stream()}.
   *
   * @throws AccessConflictException as that read would
   */
  public Descriptor export() {
    Gpu gpu = allocation.gpu;
    try {
      // Left to the first use, the zeroing could wipe out what an importer has written by then.
      if (!zeroingQueued) {
        new Operation(gpu.stream(), "export")
            .region(this, "this")
            .flag(false)
            .run(Native::announce);
        zeroingQueued = true;
      }
      long handle = allocation.handleFor("export");
      new Waiter(gpu, Waiter.FOREVER).await(Native.writersOf(handle, 0, size));
      return Descriptor.own(Native.export(handle));
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
