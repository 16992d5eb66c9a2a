package dev.unibuf;

/** GPU work names managed memory that is attached to the host, or to another stream. */
public final class AttachException extends GpuException {
  private static final long serialVersionUID = 1L;

  AttachException(String message) {
    super(message);
  }
}
