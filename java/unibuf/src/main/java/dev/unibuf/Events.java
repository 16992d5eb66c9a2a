package dev.unibuf;

import org.jspecify.annotations.Nullable;

/**
 * Reports to the JDK Flight Recorder. A runtime may lack that module, so only {@link
 * RecorderEvents} names its classes, and that is not loaded without it.
 */
final class Events {
  private static final boolean PRESENT = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  private Events() {}

  private static boolean isOn() {
    return PRESENT && RecorderEvents.isOn();
  }

  static void allocated(Allocation allocation, Kind kind) {
    if (isOn()) {
      RecorderEvents.allocated(allocation.label(), kind.toString(), allocation.size);
    }
  }

  /** Starts to time a wait. Pass the result to {@link #end}. */
  static @Nullable Runnable beginWait(Gpu gpu) {
    return isOn() ? RecorderEvents.beginWait(gpu.capabilities().device()) : null;
  }

  /** Starts to time a revocation. Pass the result to {@link #end}. */
  static @Nullable Runnable beginRevocation(Allocation allocation, String cause) {
    return isOn() ? RecorderEvents.beginRevocation(allocation.label(), cause) : null;
  }

  static void end(@Nullable Runnable timed) {
    if (timed != null) {
      timed.run();
    }
  }

  /** Returns {@code refusal}, to be thrown. */
  static <T extends RuntimeException> T refused(T refusal) {
    if (isOn()) {
      RecorderEvents.refused(refusal.getClass(), refusal.getMessage());
    }
    return refusal;
  }
}
