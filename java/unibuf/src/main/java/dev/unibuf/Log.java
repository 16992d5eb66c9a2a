package dev.unibuf;

/** Holds the logger, so that logging is set up only once there is something to say. */
final class Log {
  static final System.Logger LOGGER = System.getLogger("dev.unibuf");

  private Log() {}
}
