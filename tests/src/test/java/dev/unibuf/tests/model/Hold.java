package dev.unibuf.tests.model;

import dev.unibuf.HostView;
import java.nio.ByteBuffer;

/** A buffer, a view or a loan that the program has. */
final class Hold {
  enum Kind {
    BUFFER,
    VIEW,
    LOAN
  }

  final Kind kind;
  final Part part;
  HostView view;
  ByteBuffer bytes;

  /** Reads through a slice or typed view of {@link #bytes}, which must be revoked with it. */
  Runnable derived;

  Hold(Kind kind, Part part) {
    this.kind = kind;
    this.part = part;
  }

  @Override
  public String toString() {
    return kind + " of " + part;
  }
}
