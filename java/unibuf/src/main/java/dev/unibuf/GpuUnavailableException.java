package dev.unibuf;

/** Something that unibuf needs is missing or broken: a driver, a card, a library or a JVM flag. */
public final class GpuUnavailableException extends GpuException {
  private static final long serialVersionUID = 1L;

  GpuUnavailableException(String message) {
    super(message);
  }
}
