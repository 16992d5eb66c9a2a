package dev.unibuf.tests.model;

import static dev.unibuf.tests.model.Verdict.Breach.CONFLICT;
import static dev.unibuf.tests.model.World.PATIENCE;

import dev.unibuf.HostRegion;
import dev.unibuf.HostView;
import dev.unibuf.tests.support.ArrayType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** Every way in which the host reaches bytes. */
final class HostMoves {
  private static final int MOST_BUFFERS = 6;
  private static final int MOST_VIEWS = 2;

  private enum Scalar {
    BYTE(1),
    SHORT(2),
    CHAR(2),
    INT(4),
    FLOAT(4),
    LONG(8),
    DOUBLE(8);

    private final int size;

    Scalar(int size) {
      this.size = size;
    }
  }

  private interface Copy {
    void run(HostRegion memory, int offset, ByteBuffer value);
  }

  private HostMoves() {}

  private static Part anyPart(World world, int bytes) {
    Cell cell = world.cell(Cell::reachesHost, any -> true);
    return cell == null ? null : world.partOf(cell, bytes);
  }

  static void buffer(World world) {
    Part part = anyPart(world, world.oneIn(4) ? Integer.MAX_VALUE : world.anySize());
    if (part == null || world.holds(h -> h.kind == Hold.Kind.BUFFER).size() >= MOST_BUFFERS) {
      return;
    }
    Hold hold = new Hold(Hold.Kind.BUFFER, part);
    if (world.rules.mayWaitForPause(part)) {
      world.resume();
    }
    Runnable call = () -> hold.bytes = part.host().asByteBuffer();
    if (world.call(world.rules.judgeHold(hold), call, "asByteBuffer", part)) {
      use(world, hold, !part.cell().readOnly);
    }
  }

  static void read(World world, Part part) {
    Hold hold = new Hold(Hold.Kind.VIEW, part.reading());
    awaitView(world, hold);
    if (hold.view != null) {
      hold.bytes = hold.view.bytes();
      use(world, hold, false);
      close(world, hold);
    }
  }

  static void view(World world) {
    Part whole = anyPart(world, world.oneIn(3) ? Integer.MAX_VALUE : world.anySize());
    if (whole == null) {
      return;
    }
    Hold hold = new Hold(Hold.Kind.VIEW, world.oneIn(2) ? whole : whole.reading());
    if (world.oneIn(3)) {
      tryView(world, hold);
    } else {
      awaitView(world, hold);
    }
    if (hold.view != null) {
      hold.bytes = hold.view.bytes();
      use(world, hold, hold.part.writes());
      if (!world.oneIn(6) || world.holds(h -> h.view != null).size() > MOST_VIEWS) {
        close(world, hold);
      }
    }
  }

  private static void awaitView(World world, Hold hold) {
    Part part = hold.part;
    boolean shared = world.oneIn(8);
    Verdict verdict = world.rules.judgeHold(hold);
    if (world.rules.mustWait(part)) {
      Verdict late = new Verdict().and(verdict).when(true, CONFLICT);
      world.call(late, () -> open(part, shared, Duration.ZERO), "a view with no time", part);
      world.inspect();
    }
    if (world.rules.mayWaitForPause(part)) {
      world.resume();
    }
    if (part.writes() && world.oneIn(3)) {
      if (world.call(verdict, () -> hold.view = part.host().overwrite(), "overwrite", part)
          && part.cell().kind == Cell.Kind.MIRRORED) {
        part.forget();
      }
      return;
    }
    Runnable call = () -> hold.view = open(part, shared, PATIENCE);
    world.call(verdict, call, shared ? "shared view" : "view", part);
  }

  private static HostView open(Part part, boolean shared, Duration timeout) {
    HostRegion region = part.host();
    if (part.writes()) {
      return shared ? region.writeShared(timeout) : region.write(timeout);
    }
    return shared ? region.readShared(timeout) : region.read(timeout);
  }

  private static void tryView(World world, Hold hold) {
    Part part = hold.part;
    Runnable call =
        () -> {
          Optional<HostView> view = part.writes() ? part.host().tryWrite() : part.host().tryRead();
          hold.view = view.orElse(null);
          if (view.isPresent() ? world.rules.mustWait(part) : !world.rules.mayWait(part)) {
            throw new Mismatch("trying a view of " + part + " must not give " + view);
          }
        };
    world.call(world.rules.judgeHold(hold), call, "tried view", part);
  }

  private static void use(World world, Hold hold, boolean writable) {
    world.rules.acceptHold(hold);
    ByteBuffer bytes = hold.bytes;
    Mismatch.unlessEqual(!writable, bytes.isReadOnly(), "isReadOnly() of the", hold);
    Mismatch.unlessEqual(ByteOrder.nativeOrder(), bytes.order(), "the byte order of the", hold);
    if (hold.view != null && bytes.capacity() >= Long.BYTES && world.oneIn(2)) {
      hold.derived = typedRead(world, hold.view);
    } else if (bytes.capacity() >= Integer.BYTES && world.oneIn(2)) {
      IntBuffer ints = hold.view == null ? bytes.asIntBuffer() : hold.view.ints();
      hold.derived = () -> ints.get(0);
    } else {
      ByteBuffer slice = bytes.slice();
      hold.derived = () -> slice.get(0);
    }
    hold.part.check(bytes);
    if (writable) {
      write(world, hold);
    }
  }

  private static Runnable typedRead(World world, HostView view) {
    Runnable chars = view.chars()::get;
    Runnable shorts = view.shorts()::get;
    Runnable longs = view.longs()::get;
    Runnable doubles = view.doubles()::get;
    return world.any(List.of(chars, shorts, longs, doubles));
  }

  /** A dump never waits or throws, and shows no byte that is not yet the model's. */
  static void dump(World world) {
    Part part = anyPart(world, 1);
    if (part == null) {
      return;
    }
    Runnable call =
        () -> {
          String[] lines = part.host().hexDump().split("\n0000  ", 2);
          if (lines.length > 1) {
            part.check(ByteBuffer.wrap(HexFormat.of().parseHex(lines[1])));
            world.tally.count("dumped byte");
          }
        };
    world.call(new Verdict(), call, "hexDump", part);
  }

  static void write(World world) {
    List<Hold> writable = world.holds(hold -> hold.bytes != null && !hold.bytes.isReadOnly());
    if (!writable.isEmpty()) {
      write(world, world.any(writable));
    }
  }

  private static void write(World world, Hold hold) {
    ByteBuffer values = world.anyBytes(hold.part.size());
    world.call(new Verdict(), () -> hold.bytes.put(0, values, 0, values.capacity()), "put", hold);
    hold.part.store(values);
  }

  static void close(World world) {
    List<Hold> views = world.holds(hold -> hold.view != null);
    if (!views.isEmpty()) {
      close(world, world.any(views));
    }
  }

  static void close(World world, Hold hold) {
    for (int times = world.oneIn(16) ? 2 : 1; times > 0; times--) {
      world.call(new Verdict(), hold.view::close, "HostView.close", hold);
    }
    world.rules.release(hold);
  }

  static void scalar(World world) {
    Scalar type = world.any(List.of(Scalar.values()));
    access(
        world,
        type.size,
        "scalar",
        (memory, at, value) -> set(memory, at, type, value),
        (memory, at, value) -> get(memory, at, type, value));
  }

  static void array(World world) {
    ArrayType type = world.any(List.of(ArrayType.values()));
    int size = (world.anySize() + type.size - 1) / type.size * type.size;
    access(world, size, "get or put", type::put, type::get);
  }

  private static void access(World world, int size, String name, Copy write, Copy read) {
    Part whole = anyPart(world, size);
    if (whole == null || whole.size() < size) {
      return;
    }
    Part part = world.oneIn(2) ? whole : whole.reading();
    Hold hold = new Hold(Hold.Kind.VIEW, part);
    HostRegion memory = (HostRegion) part.cell().real;
    ByteBuffer value = world.anyBytes(size);
    if (world.rules.mayWaitForPause(part)) {
      world.resume();
    }
    Runnable call = () -> (part.writes() ? write : read).run(memory, part.offset(), value);
    if (world.call(world.rules.judgeHold(hold), call, name, part)) {
      world.rules.acceptHold(hold);
      world.rules.release(hold);
      if (part.writes()) {
        part.store(value);
      } else {
        part.check(value);
      }
    }
  }

  private static void set(HostRegion memory, int at, Scalar type, ByteBuffer value) {
    switch (type) {
      case BYTE -> memory.setByte(at, value.get(0));
      case SHORT -> memory.setShort(at, value.getShort(0));
      case CHAR -> memory.setChar(at, value.getChar(0));
      case INT -> memory.setInt(at, value.getInt(0));
      case FLOAT -> memory.setFloat(at, value.getFloat(0));
      case LONG -> memory.setLong(at, value.getLong(0));
      case DOUBLE -> memory.setDouble(at, value.getDouble(0));
    }
  }

  private static void get(HostRegion memory, int at, Scalar type, ByteBuffer value) {
    switch (type) {
      case BYTE -> value.put(0, memory.getByte(at));
      case SHORT -> value.putShort(0, memory.getShort(at));
      case CHAR -> value.putChar(0, memory.getChar(at));
      case INT -> value.putInt(0, memory.getInt(at));
      case FLOAT -> value.putFloat(0, memory.getFloat(at));
      case LONG -> value.putLong(0, memory.getLong(at));
      case DOUBLE -> value.putDouble(0, memory.getDouble(at));
    }
  }
}
