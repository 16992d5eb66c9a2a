package dev.unibuf.tests.model;

import dev.unibuf.Attach;
import dev.unibuf.Gpu;
import dev.unibuf.Memory;
import dev.unibuf.Region;
import java.util.Arrays;
import java.util.function.Supplier;

/** What the model knows of one allocation. */
final class Cell {
  /** A byte that may hold anything until it is next read or written. */
  static final int UNKNOWN = -1;

  enum Kind {
    MAPPED,
    REGISTERED,
    MANAGED,
    DEVICE,
    MIRRORED,
    ARRAY,
    VARIABLE
  }

  final Kind kind;
  final Gpu owner;
  final Memory real;
  final int[] bytes;

  /** Closed memory gives no slices, so this one is kept for calls that come too late. */
  final Region earlySlice;

  private final Supplier<Region> region;
  private final String label;

  boolean open = true;
  boolean readOnly;

  // These three are for managed memory.
  Attach allocatedAs;
  Attach attach;
  Lane attachedTo;

  Cell(Kind kind, Gpu owner, Memory real, boolean zeroed) {
    this(kind, owner, real, (int) real.byteSize(), zeroed);
  }

  /** Stands for the first {@code size} bytes. Programs leave the rest alone. */
  Cell(Kind kind, Gpu owner, Memory real, int size, boolean zeroed) {
    this.kind = kind;
    this.owner = owner;
    this.real = real;
    this.label = real.label();
    this.bytes = new int[size];
    this.earlySlice = real.slice(0, size);
    this.region = () -> size == real.byteSize() ? real : earlySlice;
    Arrays.fill(bytes, zeroed ? 0 : UNKNOWN);
  }

  /** Stands for an array, which is no region: {@link BoxMoves} makes all of its calls. */
  Cell(Gpu owner, String label, int size) {
    this(Kind.ARRAY, owner, label, size, null);
  }

  /** Stands for a module's variable, which is a region but no memory of its own. */
  Cell(Gpu owner, String label, int size, Supplier<Region> region) {
    this(Kind.VARIABLE, owner, label, size, region);
  }

  private Cell(Kind kind, Gpu owner, String label, int size, Supplier<Region> region) {
    this.kind = kind;
    this.owner = owner;
    this.real = null;
    this.region = region;
    this.label = label;
    this.bytes = new int[size];
    this.earlySlice = null;
  }

  Region region() {
    return region.get();
  }

  Part whole() {
    return new Part(this, 0, bytes.length, true);
  }

  boolean hasBytesThatMove() {
    return kind == Kind.MANAGED || kind == Kind.MIRRORED;
  }

  boolean reachesHost() {
    return kind != Kind.DEVICE;
  }

  @Override
  public String toString() {
    return label;
  }
}
