package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Codes.MovementKind;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.platform.FlightEvents;
import java.util.List;

/**
 * Passes one {@code Gpu}'s copies and evictions of mirrored memory on to the Flight Recorder.
 * Native code cannot, and only notes them.
 */
public final class Movements {
  private final long gpu;

  /** Whoever has mirrored memory has seen this set. */
  private boolean areExpected;

  /** It is true whenever native code is noting, or is about to be. */
  private volatile boolean areNoted;

  Movements(long gpu) {
    this.gpu = gpu;
  }

  /** Called before mirrored memory is allocated. */
  public void expect() {
    areExpected = true;
  }

  boolean areRecorded() {
    return areExpected && (areNoted || FlightEvents.recordsMovements());
  }

  /**
   * Called before a call that may move something, as noting starts with the first report, and after
   * it, so that the events have its stack.
   */
  public void report() {
    if (areRecorded()) {
      boolean goOn = FlightEvents.recordsMovements();
      areNoted = goOn;
      List<Layouts.Movement> noted = Native.takeMovements(gpu, goOn);
      if (goOn) {
        // Again, as a thread that saw the recording end may have cleared it meanwhile.
        areNoted = true;
      }
      noted.forEach(Movements::report);
    }
  }

  private static void report(Layouts.Movement it) {
    if (it.kind() == MovementKind.EVICTION) {
      FlightEvents.evicted(it.label(), it.size(), it.cause());
    } else {
      String to = it.kind() == MovementKind.TO_HOST ? "host" : "device";
      FlightEvents.copied(it.label(), to, it.offset(), it.size(), it.cause());
    }
  }
}
