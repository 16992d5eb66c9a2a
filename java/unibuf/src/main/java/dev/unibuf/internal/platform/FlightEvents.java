package dev.unibuf.internal.platform;

import org.jspecify.annotations.Nullable;

/**
 * Reports to the JDK Flight Recorder. A runtime may lack that module, so only {@link
 * FlightEventTypes} names its classes, and that is not loaded without it.
 */
public final class FlightEvents {
  private static final boolean PRESENT = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  private FlightEvents() {}

  /** Returns false if there is no point in working out what an event would say. */
  public static boolean isOn() {
    return PRESENT && FlightEventTypes.isOn();
  }

  public static void allocated(String label, String kind, long bytes) {
    if (isOn()) {
      FlightEventTypes.allocated(label, kind, bytes);
    }
  }

  public static boolean recordsMovements() {
    return isOn() && FlightEventTypes.recordsMovements();
  }

  /** Notes a copy of mirrored memory {@code to} the host or the device. */
  public static void copied(String label, String to, long offset, long bytes, String cause) {
    if (isOn()) {
      FlightEventTypes.copied(label, to, offset, bytes, cause);
    }
  }

  public static void evicted(String label, long bytes, String cause) {
    if (isOn()) {
      FlightEventTypes.evicted(label, bytes, cause);
    }
  }

  /** Starts to time a wait. Pass the result to {@link #end}. */
  public static @Nullable Runnable beginWait(int device) {
    return isOn() ? FlightEventTypes.beginWait(device) : null;
  }

  /** Starts to time a revocation. Pass the result to {@link #end}. */
  public static @Nullable Runnable beginRevocation(String label, String cause) {
    return isOn() ? FlightEventTypes.beginRevocation(label, cause) : null;
  }

  public static void end(@Nullable Runnable timed) {
    if (timed != null) {
      timed.run();
    }
  }

  /** Returns {@code refusal}, to be thrown. */
  public static <T extends RuntimeException> T refused(T refusal) {
    if (isOn()) {
      FlightEventTypes.refused(refusal.getClass(), refusal.getMessage());
    }
    return refusal;
  }
}
