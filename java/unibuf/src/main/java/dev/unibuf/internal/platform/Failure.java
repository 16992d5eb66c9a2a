package dev.unibuf.internal.platform;

import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The kinds of exception that unibuf throws. Their classes are public types, which no layer below
 * the facade may name, so the facade installs a {@link Factory} before it makes any call.
 */
public enum Failure {
  ARGUMENT,
  BOUNDS,
  STATE,
  CONFLICT,
  ATTACH,
  OUT_OF_MEMORY,
  UNSUPPORTED,
  ABSENT,
  UNAVAILABLE,
  DEVICE_LOST,
  KERNEL,
  DRIVER,
  INTERRUPTED;

  private static volatile @Nullable Factory factory;

  /** Makes the exceptions, and knows them again. */
  public interface Factory {
    /** The thread is the id of the one whose view is the cause, or 0. */
    RuntimeException create(Failure kind, String message, long viewingThread);

    /** Returns the viewing thread that a conflict was made with, and nothing for another kind. */
    OptionalLong viewerInConflict(RuntimeException exception);

    boolean isDeviceLost(RuntimeException exception);

    boolean isOutOfMemory(RuntimeException exception);
  }

  public static void install(Factory exceptions) {
    factory = exceptions;
  }

  public static Factory factory() {
    return Objects.requireNonNull(factory, "the facade has not installed its exceptions");
  }

  public RuntimeException exception(String message) {
    return factory().create(this, message, 0);
  }
}
