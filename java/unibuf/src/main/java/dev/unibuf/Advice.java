package dev.unibuf;

/** What {@link Gpu#advise} can tell the driver about a range of managed memory. */
public enum Advice {
  /** It is mostly read, so the host and the card may each keep a copy. */
  READ_MOSTLY,
  /** It should stay on the card. */
  PREFER_DEVICE,
  /** It should stay on the host, and the GPU should use it across the bus. */
  PREFER_HOST,
  /** The GPU uses it, and should keep it mapped wherever it lives. */
  ACCESSED_BY_DEVICE,
  /** The host uses it, and should keep it mapped wherever it lives. */
  ACCESSED_BY_HOST,
  /** Takes all earlier advice back. */
  NONE
}
