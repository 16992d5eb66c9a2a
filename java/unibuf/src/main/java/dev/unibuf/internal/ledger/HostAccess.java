package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Codes;

/** The calls by which the host reaches bytes. */
public enum HostAccess {
  BUFFER("asByteBuffer()", Codes.ClaimKind.BUFFER, Threading.SHARED),
  READ("read()", Codes.ClaimKind.READ_VIEW, Threading.CONFINED),
  WRITE("write()", Codes.ClaimKind.WRITE_VIEW, Threading.CONFINED),
  OVERWRITE("overwrite()", Codes.ClaimKind.OVERWRITE_VIEW, Threading.CONFINED),
  READ_SHARED("readShared()", Codes.ClaimKind.READ_VIEW, Threading.SHARED),
  WRITE_SHARED("writeShared()", Codes.ClaimKind.WRITE_VIEW, Threading.SHARED),
  TRY_READ("tryRead()", Codes.ClaimKind.READ_VIEW, Threading.CONFINED),
  TRY_WRITE("tryWrite()", Codes.ClaimKind.WRITE_VIEW, Threading.CONFINED);

  private enum Threading {
    CONFINED,
    SHARED
  }

  public final String call;
  final Codes.ClaimKind claim;
  public final boolean writes;
  public final boolean shared;

  HostAccess(String call, Codes.ClaimKind claim, Threading threading) {
    this.call = call;
    this.claim = claim;
    this.writes = claim != Codes.ClaimKind.READ_VIEW;
    this.shared = threading == Threading.SHARED;
  }

  /** Returns whether it claims nothing while conflicting work is in flight. */
  boolean isOnlyIfReady() {
    return this == TRY_READ || this == TRY_WRITE;
  }
}
