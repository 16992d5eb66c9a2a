package dev.unibuf;

/** Whom {@link ManagedMemory} is attached to. */
public enum Attach {
  /** The host. No stream may use the memory. */
  HOST,
  /** Every stream. On a limited card, host access then conflicts with all work on the card. */
  GLOBAL,
  /** One stream. On a limited card, host access then conflicts with all of that stream's work. */
  STREAM
}
