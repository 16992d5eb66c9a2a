package dev.unibuf;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.ledger.Operation;
import dev.unibuf.internal.ledger.Range;

/**
 * A region, with what a kernel or a borrower does to it. Readers run side by side, so declaring
 * reads buys overlap. Only the simulator can check that a kernel keeps to its declarations.
 */
public final class Use {
  final Range range;
  private final boolean writes;

  private Use(Region region, boolean writes) {
    this.range = Span.rangeOf(region, "region");
    this.writes = writes;
  }

  /** Declares that the region is only read. */
  public static Use read(Region region) {
    return new Use(region, false);
  }

  /** Declares that the region is written. It is guarded just as {@link #readWrite} is. */
  public static Use write(Region region) {
    return new Use(region, true);
  }

  /** Declares that the region is read and written, which is what an undeclared one counts as. */
  public static Use readWrite(Region region) {
    return new Use(region, true);
  }

  /** Makes this a use of {@code operation}, and returns it as the bridge takes it. */
  Layouts.Use addTo(Operation operation) {
    return new Layouts.Use(operation.use(range), access());
  }

  Codes.Access access() {
    return writes ? Codes.Access.WRITE : Codes.Access.READ;
  }

  @Override
  public String toString() {
    return (writes ? "write " : "read ") + range;
  }
}
