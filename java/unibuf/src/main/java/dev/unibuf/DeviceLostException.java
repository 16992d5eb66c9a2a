package dev.unibuf;

/**
 * The GPU has faulted. Every later call on that card names the same first fault, and what the GPU
 * wrote cannot be trusted. Closing still works.
 */
public final class DeviceLostException extends GpuException {
  private static final long serialVersionUID = 1L;

  DeviceLostException(String message) {
    super(message);
  }
}
