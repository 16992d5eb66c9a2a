package dev.unibuf.internal.platform;

import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.jspecify.annotations.Nullable;

/**
 * The Flight Recorder's event types. Their names and fields are public, as recordings show them.
 */
final class FlightEventTypes {
  private FlightEventTypes() {}

  static boolean isOn() {
    return FlightRecorder.isInitialized();
  }

  static void allocated(String label, String kind, long bytes) {
    Allocated event = new Allocated();
    event.label = label;
    event.kind = kind;
    event.bytes = bytes;
    event.commit();
  }

  static boolean recordsMovements() {
    return new Copied().isEnabled() || new Evicted().isEnabled();
  }

  static void copied(String label, String to, long offset, long bytes, String cause) {
    Copied event = new Copied();
    event.label = label;
    event.to = to;
    event.offset = offset;
    event.bytes = bytes;
    event.cause = cause;
    event.commit();
  }

  static void evicted(String label, long bytes, String cause) {
    Evicted event = new Evicted();
    event.label = label;
    event.bytes = bytes;
    event.cause = cause;
    event.commit();
  }

  static Runnable beginWait(int device) {
    Waited event = new Waited();
    event.device = device;
    event.begin();
    return event::commit;
  }

  static Runnable beginRevocation(String label, String cause) {
    Revoked event = new Revoked();
    event.label = label;
    event.cause = cause;
    event.begin();
    return event::commit;
  }

  static void refused(Class<?> type, @Nullable String message) {
    Refused event = new Refused();
    event.exception = type;
    event.message = message;
    event.commit();
  }

  @Name("dev.unibuf.Allocation")
  @Label("GPU Allocation")
  @Category("unibuf")
  @StackTrace(false)
  static final class Allocated extends Event {
    @Nullable String label;
    @Nullable String kind;
    @DataAmount long bytes;
  }

  @Name("dev.unibuf.MirrorCopy")
  @Label("Mirrored Memory Copy")
  @Description("Stale bytes of mirrored memory were queued for the host or the device")
  @Category("unibuf")
  static final class Copied extends Event {
    @Nullable String label;
    @Nullable String to;
    long offset;
    @DataAmount long bytes;
    @Nullable String cause;
  }

  @Name("dev.unibuf.Eviction")
  @Label("Mirrored Memory Eviction")
  @Description("Mirrored memory gave up its copy on the card")
  @Category("unibuf")
  static final class Evicted extends Event {
    @Nullable String label;
    @DataAmount long bytes;
    @Nullable String cause;
  }

  @Name("dev.unibuf.Wait")
  @Label("GPU Wait")
  @Description("A wait of more than 50 microseconds, for GPU work or for budget")
  @Category("unibuf")
  static final class Waited extends Event {
    int device;
  }

  @Name("dev.unibuf.Revocation")
  @Label("Buffer Revocation")
  @Category("unibuf")
  static final class Revoked extends Event {
    @Nullable String label;
    @Nullable String cause;
  }

  @Name("dev.unibuf.Refusal")
  @Label("Refused Call")
  @Category("unibuf")
  static final class Refused extends Event {
    @Nullable Class<?> exception;
    @Nullable String message;
  }
}
