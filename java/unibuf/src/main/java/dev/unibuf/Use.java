package dev.unibuf;

/**
 * A region, with what a kernel or foreign code does to it. Readers run side by side, so declaring
 * reads buys overlap. unibuf cannot check that a declaration is true.
 */
public final class Use {
  final Span span;
  final boolean writes;

  private Use(Region region, boolean writes) {
    this.span = Span.of(region, "region");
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

  @Override
  public String toString() {
    return (writes ? "write " : "read ") + span;
  }
}
