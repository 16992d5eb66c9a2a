package dev.unibuf;

/** What {@link Gpu#kindOf} finds at an address. */
public enum AddressKind {
  /** Pinned host memory, allocated or registered. */
  MAPPED,
  /** Managed memory. */
  MANAGED,
  /** Memory on a card. */
  DEVICE,
  /** Nothing that CUDA knows: pageable memory, freed memory, or not an address. */
  UNKNOWN
}
