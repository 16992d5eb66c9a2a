package dev.unibuf;

import dev.unibuf.internal.ledger.Entry;

/**
 * Memory with a pinned copy, which views see, and a copy on the card, which GPU work sees. Each use
 * first fetches the bytes of its range that the other side has written, and no others. So it is as
 * easy to use as managed memory, and as fast as copies written by hand.
 *
 * <pre>{@code
 * try (MirroredMemory x = gpu.allocateMirrored(n * Float.BYTES)) {
 *   try (HostView view = x.overwrite()) {
 *     view.floats().put(values);
 *   }
 *   for (int i = 0; i < 10; i++) stream.launch(step, shape, x, n); // one copy in
 *   float first = x.getFloat(0); // fetches only what it reads
 * }
 * }</pre>
 *
 * <p>It counts against the pinned budget and, from its first GPU use, against the device budget.
 * When that is short, other allocations' copies on the card are evicted, so a working set can be
 * larger than the card. The allocations that one operation names must fit together, whole, or it
 * throws {@link GpuOutOfMemoryException}.
 *
 * <p>Declare what kernels do with {@link Use#read} and {@link Use#overwrite}. An undeclared region
 * is copied to the card before the kernel, and back when the host next looks at it.
 */
public final class MirroredMemory extends HostAllocationSpan implements HostMemory {
  MirroredMemory(Entry entry) {
    super(entry);
  }
}
