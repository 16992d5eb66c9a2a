package dev.unibuf.internal.leaks;

import dev.unibuf.internal.platform.Log;
import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** The garbage collections that one {@code Gpu}'s spent budgets ask for. */
public final class Collector {
  private static final int FRUITLESS_RUN = 8;

  public final boolean isOn;

  private final AtomicInteger fruitless = new AtomicInteger();
  private final AtomicBoolean hasAdvised = new AtomicBoolean();

  public Collector(boolean isOn) {
    this.isOn = isOn;
  }

  /** Reclaims forgotten memory, unless that is turned off, and returns whether it has. */
  public boolean collect() {
    if (isOn) {
      Reclaimer.collect();
    }
    return isOn;
  }

  /** Notes whether the request that a collection was for has then been met. */
  public void noteResult(boolean helped) {
    if (helped) {
      fruitless.set(0);
    } else if (fruitless.incrementAndGet() >= FRUITLESS_RUN && !hasAdvised.getAndSet(true)) {
      Log.LOGGER.log(
          Level.WARNING,
          FRUITLESS_RUN
              + " requests in a row were refused by a spent budget, each after a full garbage"
              + " collection that looked for forgotten memory. If this program sheds load that"
              + " way, set -Dunibuf.collect=false.");
    }
  }
}
