package dev.unibuf;

import dev.unibuf.internal.platform.Failure;
import java.util.OptionalLong;

/** Makes the public exceptions for the layers below, which cannot name them. */
final class Exceptions implements Failure.Factory {
  private Exceptions() {}

  /** Called as each class that can make the first call into those layers is initialised. */
  static void install() {
    Exceptions exceptions = new Exceptions();
    // The switch has a class to initialise, which a failure may have no stack or heap left for.
    RuntimeException unused = exceptions.create(Failure.STATE, "", 0);
    Failure.install(exceptions);
  }

  @Override
  public RuntimeException create(Failure kind, String message, long viewingThread) {
    return switch (kind) {
      case ARGUMENT -> new IllegalArgumentException(message);
      case BOUNDS -> new IndexOutOfBoundsException(message);
      case STATE -> new IllegalStateException(message);
      case CONFLICT -> new AccessConflictException(message, viewingThread);
      case ATTACH -> new AttachException(message);
      case OUT_OF_MEMORY -> new GpuOutOfMemoryException(message);
      case UNSUPPORTED -> new UnsupportedFeatureException(message);
      case ABSENT, UNAVAILABLE -> new GpuUnavailableException(message);
      case DEVICE_LOST -> new DeviceLostException(message);
      case KERNEL -> new KernelException(message);
      case DRIVER -> new GpuException(message);
      case INTERRUPTED -> new GpuInterruptedException(message);
    };
  }

  @Override
  public OptionalLong viewerInConflict(RuntimeException exception) {
    return exception instanceof AccessConflictException conflict
        ? OptionalLong.of(conflict.viewingThread)
        : OptionalLong.empty();
  }

  @Override
  public boolean isDeviceLost(RuntimeException exception) {
    return exception instanceof DeviceLostException;
  }

  @Override
  public boolean isOutOfMemory(RuntimeException exception) {
    return exception instanceof GpuOutOfMemoryException;
  }
}
