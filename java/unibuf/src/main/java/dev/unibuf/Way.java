package dev.unibuf;

/** The ways in which the host reaches bytes. */
enum Way {
  BUFFER("asByteBuffer()", Way.WRITES | Way.REVOCABLE, true),
  READ("read()", 0, false),
  WRITE("write()", Way.WRITES, false),
  READ_SHARED("readShared()", 0, true),
  WRITE_SHARED("writeShared()", Way.WRITES, true),
  TRY_READ("tryRead()", Way.ONLY_IF_READY, false),
  TRY_WRITE("tryWrite()", Way.WRITES | Way.ONLY_IF_READY, false);

  private static final int WRITES = 1;
  private static final int REVOCABLE = 2;
  private static final int ONLY_IF_READY = 4;

  final String call;

  /** The bits that {@link Native#openClaim} takes. */
  final int flags;

  final boolean writes;
  final boolean shared;

  Way(String call, int flags, boolean shared) {
    this.call = call;
    this.flags = flags;
    this.writes = (flags & WRITES) != 0;
    this.shared = shared;
  }
}
