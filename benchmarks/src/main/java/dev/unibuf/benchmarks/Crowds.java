package dev.unibuf.benchmarks;

import dev.unibuf.HostRegion;
import dev.unibuf.Memory;
import java.util.Arrays;

/** Many live objects, beside which the hot paths must stay fast. They last for the row. */
final class Crowds {
  private static final int MEMBER_BYTES = 256;
  private static final int FREE_BYTES = 4096;

  private Crowds() {}

  /** Keeps {@code count} allocations open. They are on the card, where small ones come quickly. */
  static Memory[] allocations(int count) {
    return Fixtures.once(
        "allocations",
        Memory[].class,
        () -> {
          Memory[] crowd = new Memory[count];
          Arrays.setAll(crowd, i -> Card.device(MEMBER_BYTES));
          return crowd;
        });
  }

  /**
   * Keeps {@code count} slices of one allocation, and returns a free part in their midst. Each has
   * an open view, without which the ledger would not know of it.
   */
  static HostRegion slices(int count) {
    return Fixtures.once(
        "slices",
        HostRegion.class,
        () -> {
          HostRegion whole = Card.mapped((long) count * MEMBER_BYTES + FREE_BYTES);
          long gap = (long) (count / 2) * MEMBER_BYTES;
          for (long at = 0; at < (long) count * MEMBER_BYTES; at += MEMBER_BYTES) {
            Fixtures.keep(whole.slice(at < gap ? at : at + FREE_BYTES, MEMBER_BYTES).read());
          }
          return whole.slice(gap, FREE_BYTES);
        });
  }
}
