package dev.unibuf;

import java.util.Locale;

/** What an entry in the ledger stands for. The ledger's messages use the same words. */
enum Kind {
  MAPPED,
  MANAGED,
  DEVICE,
  REGISTERED,
  FOREIGN,
  SHAREABLE,
  IMPORTED,
  ARRAY,
  TEXTURE,
  SURFACE,
  IMPORT,
  SEMAPHORE,
  MODULE,
  GRAPH,
  EVENT;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
