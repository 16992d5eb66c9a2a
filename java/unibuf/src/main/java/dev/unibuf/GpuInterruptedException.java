package dev.unibuf;

/**
 * The thread was interrupted while it waited. Its interrupt status stays set, and GPU work goes on.
 */
public final class GpuInterruptedException extends GpuException {
  private static final long serialVersionUID = 1L;

  GpuInterruptedException(String message) {
    super(message);
  }
}
