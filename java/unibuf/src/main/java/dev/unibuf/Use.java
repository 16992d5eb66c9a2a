package dev.unibuf;

import dev.unibuf.internal.bridge.Codes.Intent;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.ledger.Operation;
import dev.unibuf.internal.ledger.Range;
import java.util.Locale;

/**
 * A region, with what a kernel or a borrower does to it. Readers run side by side, so declaring
 * reads buys overlap, and spares {@link MirroredMemory} a copy back. Only the simulator can check
 * that a kernel keeps to its declarations.
 */
public final class Use {
  final Range range;
  final Intent intent;

  private Use(Region region, Intent intent) {
    this.range = Span.rangeOf(region, "region");
    this.intent = intent;
  }

  /** Declares that the region is only read. */
  public static Use read(Region region) {
    return new Use(region, Intent.READ);
  }

  /** Declares that some of the region is written. It is treated just as {@link #readWrite} is. */
  public static Use write(Region region) {
    return new Use(region, Intent.WRITE);
  }

  /** Declares that the region is read and written, which is what an undeclared one counts as. */
  public static Use readWrite(Region region) {
    return new Use(region, Intent.WRITE);
  }

  /**
   * Declares that every byte of the region is written, and none is read before that. {@link
   * MirroredMemory} is then not copied to the card first, and bytes that are left unwritten may
   * hold anything. For other memory this is {@link #write}.
   */
  public static Use overwrite(Region region) {
    return new Use(region, Intent.OVERWRITE);
  }

  /** Makes this a use of {@code operation}, and returns it as the bridge takes it. */
  Layouts.Use addTo(Operation operation) {
    return new Layouts.Use(operation.use(range), intent);
  }

  @Override
  public String toString() {
    return intent.name().toLowerCase(Locale.ROOT) + " " + range;
  }
}
