package dev.unibuf.internal.ledger;

import java.util.Locale;

/** What an entry in the ledger stands for. The ledger's messages use the same words. */
public enum EntryKind {
  MAPPED,
  MANAGED,
  DEVICE,
  MIRRORED,
  REGISTERED,
  WRAPPED,
  SHAREABLE,
  IMPORTED,
  ARRAY,
  TEXTURE,
  SURFACE,
  IMPORT,
  SEMAPHORE,
  MODULE,
  VARIABLE,
  GRAPH,
  EVENT;

  @Override
  public String toString() {
    return this == WRAPPED ? "foreign" : name().toLowerCase(Locale.ROOT);
  }
}
