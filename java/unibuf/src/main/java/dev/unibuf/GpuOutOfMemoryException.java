package dev.unibuf;

/** A budget is spent, or the driver has no memory left. */
public final class GpuOutOfMemoryException extends GpuException {
  private static final long serialVersionUID = 1L;

  GpuOutOfMemoryException(String message) {
    super(message);
  }
}
