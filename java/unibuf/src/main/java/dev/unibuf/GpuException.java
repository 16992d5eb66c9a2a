package dev.unibuf;

/** The base of unibuf's own exceptions. On its own, it means that a call into the driver failed. */
public class GpuException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  GpuException(String message) {
    super(message);
  }
}
