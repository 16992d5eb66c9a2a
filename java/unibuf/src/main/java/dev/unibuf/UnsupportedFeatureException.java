package dev.unibuf;

/** The card, the driver, the JDK or the simulator cannot do what was asked. */
public final class UnsupportedFeatureException extends GpuException {
  private static final long serialVersionUID = 1L;

  UnsupportedFeatureException(String message) {
    super(message);
  }
}
