package dev.unibuf;

/** GPU code does not compile or load. The message carries the compiler's log. */
public final class KernelException extends GpuException {
  private static final long serialVersionUID = 1L;

  KernelException(String message) {
    super(message);
  }
}
