package dev.unibuf.tests.model;

import static dev.unibuf.tests.model.Verdict.Breach.ARGUMENT;
import static dev.unibuf.tests.model.Verdict.Breach.BOUNDS;
import static dev.unibuf.tests.model.Verdict.Breach.CLOSED;

import dev.unibuf.Advice;
import dev.unibuf.AllocationOptions;
import dev.unibuf.Attach;
import dev.unibuf.Gpu;
import dev.unibuf.ManagedMemory;
import dev.unibuf.Memory;
import dev.unibuf.MemoryStats;
import dev.unibuf.Region;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Allocating, registering, attaching, hinting, counting and closing memory. */
final class MemoryMoves {
  private static final int PAGE = 4096;
  private static final List<Cell.Kind> POOLED =
      List.of(
          Cell.Kind.MAPPED,
          Cell.Kind.MANAGED,
          Cell.Kind.MANAGED,
          Cell.Kind.DEVICE,
          Cell.Kind.MIRRORED);

  private MemoryMoves() {}

  static void allocate(World world) {
    int slot = world.cells.vacancy(world.random, cell -> !cell.open);
    if (slot < 0) {
      close(world);
      return;
    }
    Gpu gpu = world.anyGpu();
    boolean isScarce = world.rules.mirrors.isScarce(gpu);
    Cell.Kind kind = isScarce && world.oneIn(2) ? Cell.Kind.MIRRORED : world.any(POOLED);
    int size = world.oneIn(40) ? -world.random.nextInt(2) : world.anySize() + 64;
    Attach to = world.reckless() ? Attach.STREAM : world.any(List.of(Attach.HOST, Attach.GLOBAL));
    boolean zeroed = !world.oneIn(8);
    boolean combined = world.oneIn(24);
    String name = world.newName(kind.name().toLowerCase(Locale.ROOT));
    AllocationOptions options = options(name, zeroed, combined);
    long padded = isScarce && size > 0 ? world.rig.unit * (world.oneIn(8) ? 2 : 1) : size;
    Verdict verdict =
        new Verdict()
            .when(size <= 0 || (combined && kind != Cell.Kind.MAPPED), ARGUMENT)
            .when(kind == Cell.Kind.MANAGED && to == Attach.STREAM, ARGUMENT);
    Runnable call =
        () -> {
          Memory real =
              switch (kind) {
                case MANAGED -> gpu.allocateManaged(size, to, options);
                case DEVICE -> gpu.allocateDevice(size, options);
                case MIRRORED -> gpu.allocateMirrored(padded, options);
                default -> gpu.allocateMapped(size, options);
              };
          Cell cell = new Cell(kind, gpu, real, size, zeroed);
          world.cells.put(slot, cell);
          if (kind == Cell.Kind.MANAGED) {
            world.rules.addManaged(cell, to);
          }
        };
    String whose = gpu == world.rig.gpu ? "own" : "neighbour";
    world.call(
        verdict, call, "allocate", whose, size, kind == Cell.Kind.MANAGED ? to : "-", options);
  }

  /** Mostly it closes some device memory first, whose block and work the new memory may get. */
  static void allocateInStreamOrder(World world) {
    Lane lane = world.lane();
    Cell old = world.cell(any -> any.kind == Cell.Kind.DEVICE, apt -> apt.owner == lane.owner);
    if (old != null && !world.oneIn(4)) {
      close(world, old);
    }
    int slot = world.cells.vacancy(world.random, cell -> !cell.open);
    if (slot < 0) {
      return;
    }
    int size = world.oneIn(40) ? -world.random.nextInt(2) : world.anySize() + 64;
    boolean plain = world.oneIn(4);
    boolean zeroed = plain || !world.oneIn(4);
    boolean combined = !plain && world.oneIn(24);
    AllocationOptions options = options(world.newName("scratch"), zeroed, combined);
    Verdict verdict = new Verdict().when(!lane.open, CLOSED).when(size <= 0 || combined, ARGUMENT);
    Runnable call =
        () -> {
          Memory real =
              plain ? lane.real.allocateDevice(size) : lane.real.allocateDevice(size, options);
          world.cells.put(slot, new Cell(Cell.Kind.DEVICE, lane.owner, real, zeroed));
        };
    world.call(verdict, call, "allocateDevice", lane, size, plain ? "-" : options);
  }

  private static AllocationOptions options(String label, boolean zeroed, boolean combined) {
    AllocationOptions options = AllocationOptions.labelled(label);
    options = zeroed ? options : options.withoutZeroing();
    return combined ? options.writeCombined() : options;
  }

  static void register(World world) {
    int slot = world.cells.vacancy(world.random, cell -> !cell.open);
    Gpu gpu = world.anyGpu();
    if (slot < 0 || !gpu.capabilities().hostRegister()) {
      return;
    }
    ByteBuffer contents = world.anyBytes(world.anySize() + 64);
    ByteBuffer page = ByteBuffer.allocateDirect(2 * PAGE).alignedSlice(PAGE);
    page.put(contents.duplicate()).flip();
    boolean readOnly = world.oneIn(3) && gpu.capabilities().readOnlyHostRegister();
    ByteBuffer given = readOnly ? page.asReadOnlyBuffer() : page;
    String name = world.newName("registered");
    Runnable call =
        () -> {
          Cell cell = new Cell(Cell.Kind.REGISTERED, gpu, gpu.register(given, name), false);
          cell.readOnly = readOnly;
          cell.whole().store(contents);
          world.cells.put(slot, cell);
        };
    world.call(new Verdict(), call, "register", name, page.limit(), readOnly ? "read-only" : "");
    if (world.oneIn(4)) {
      ByteBuffer again = world.oneIn(2) ? page.duplicate().position(8) : contents;
      Verdict verdict = new Verdict().when(true, ARGUMENT);
      world.call(verdict, () -> world.anyGpu().register(again), "register", again);
    }
  }

  static void close(World world) {
    Cell cell = world.cell(any -> true, any -> true);
    if (cell != null) {
      close(world, cell);
    }
  }

  static void close(World world, Cell cell) {
    world.call(new Verdict(), cell.real::close, "Memory.close", cell);
    world.rules.close(cell);
  }

  static void slice(World world) {
    Cell cell = world.cell(any -> true, any -> true);
    if (cell == null) {
      return;
    }
    long whole = cell.bytes.length;
    List<Long> edges = List.of(Long.MIN_VALUE, -1L, 0L, 1L, whole - 1, whole, Long.MAX_VALUE);
    long offset = world.any(edges);
    long size = world.any(edges);
    boolean inside = offset >= 0 && size >= 0 && (double) offset + (double) size <= (double) whole;
    Verdict verdict = new Verdict().when(!cell.open, CLOSED).when(!inside, BOUNDS);
    Runnable call =
        () ->
            Mismatch.unlessEqual(
                size, cell.region().slice(offset, size).byteSize(), "a slice", cell);
    world.call(verdict, call, "slice", cell, offset, size);
  }

  static void attach(World world) {
    Lane lane = world.lane();
    Cell cell = world.cell(any -> any.kind == Cell.Kind.MANAGED, apt -> apt.owner == lane.owner);
    if (cell != null) {
      attach(world, lane, cell, world.any(List.of(Attach.values())));
    }
  }

  static void attach(World world, Lane lane, Cell cell, Attach to) {
    List<Part> whole = List.of(cell.whole());
    ManagedMemory real = (ManagedMemory) cell.real;
    Verdict verdict = world.rules.judgeWork(lane, whole, false);
    if (world.call(verdict, () -> lane.real.attach(real, to), "attach", lane, cell, to)) {
      world.rules.acceptWork(lane, whole);
      world.rules.attach(lane, cell, to);
      if (world.isPaused()) {
        Mismatch.unlessEqual(true, real.isAttachPending(), "isAttachPending() of", cell);
      }
    }
  }

  static void prefetch(World world) {
    Lane lane = world.lane();
    Cell cell = world.cell(any -> true, apt -> apt.hasBytesThatMove() && apt.owner == lane.owner);
    if (cell == null) {
      return;
    }
    List<Part> part = List.of(world.partOf(cell, world.anySize()).reading());
    boolean mirrored = cell.kind == Cell.Kind.MIRRORED;
    boolean works = mirrored || !world.rules.limited;
    boolean toHost = world.oneIn(2);
    if (!toHost && !world.prepareRoom(part)) {
      return;
    }
    Verdict verdict =
        works
            ? world.rules.judgeWork(lane, part, mirrored && !toHost)
            : Rules.judgeNames(lane, part);
    Runnable call =
        () -> {
          Region region = part.get(0).real();
          boolean did =
              toHost ? lane.real.prefetchToHost(region) : lane.real.prefetchToDevice(region);
          Mismatch.unlessEqual(works, did, "the answer to a prefetch of", part);
        };
    verdict.when(!cell.hasBytesThatMove(), ARGUMENT);
    if (world.call(verdict, call, mirrored ? "mirrored prefetch" : "prefetch", lane, part)
        && works) {
      if (mirrored) {
        world.rules.acceptPrefetch(lane, part.get(0));
      } else {
        world.rules.acceptWork(lane, part);
      }
    }
  }

  /** Takes a tight rig's whole device budget for a moment, but for what cannot be evicted. */
  static void squeeze(World world) {
    Gpu gpu = world.rig.gpu;
    if (world.rules.mirrors.isScarce(gpu)) {
      long size =
          Mirrors.UNITS * world.rig.unit
              - world.rules.mirrors.neededFor(List.of(), world.rules.holds);
      AllocationOptions patient =
          AllocationOptions.defaults().withoutZeroing().waitingUpTo(World.PATIENCE);
      world.resume();
      Verdict verdict = world.rules.judgeCopy(true).when(size == 0, ARGUMENT);
      world.call(
          verdict, () -> gpu.allocateDevice(size, patient).close(), "allocation that evicts", size);
    }
  }

  static void advise(World world) {
    Cell cell = world.cell(any -> true, apt -> apt.attach != null);
    if (cell == null) {
      return;
    }
    Part part = world.partOf(cell, world.anySize());
    Gpu gpu = world.reckless() ? world.rig.gpu : cell.owner;
    Advice advice = world.any(List.of(Advice.values()));
    Verdict verdict =
        new Verdict()
            .when(!cell.open, CLOSED)
            .when(cell.attach == null || gpu != cell.owner, ARGUMENT);
    Runnable call =
        () ->
            Mismatch.unlessEqual(
                !world.rules.limited, gpu.advise(part.real(), advice), "advice on", part);
    world.call(verdict, call, "advise", part, advice);
  }

  static void trim(World world) {
    world.resume();
    world.call(new Verdict(), world.anyGpu()::trim, "trim");
  }

  /** Checks that exactly the memory which is open, or under a view or a loan, is counted. */
  static void count(World world) {
    Gpu gpu = world.rig.gpu;
    Set<Cell> alive = new HashSet<>();
    world.cells.forEach(alive::add);
    world.arrays.forEach(array -> alive.add(array.cell()));
    alive.removeIf(cell -> !cell.open);
    world.rules.holds.forEach(hold -> alive.add(hold.part.cell()));
    alive.removeIf(cell -> cell.owner != gpu);
    Runnable call =
        () -> {
          MemoryStats stats = gpu.stats();
          checkCount(
              alive,
              stats.pinned(),
              Set.of(Cell.Kind.MAPPED, Cell.Kind.MIRRORED, Cell.Kind.REGISTERED));
          checkCount(alive, stats.managed(), Set.of(Cell.Kind.MANAGED));
          checkCount(alive, stats.device(), Set.of(Cell.Kind.DEVICE, Cell.Kind.ARRAY));
          String description = gpu.describe();
          for (Cell cell : alive) {
            boolean listed = description.contains("\"" + cell + "\"");
            Mismatch.unlessEqual(true, listed, "whether describe() lists", cell);
          }
        };
    world.call(new Verdict(), call, "stats");
  }

  private static void checkCount(Set<Cell> alive, MemoryStats.Usage usage, Set<Cell.Kind> kinds) {
    List<Cell> counted = alive.stream().filter(cell -> kinds.contains(cell.kind)).toList();
    Mismatch.unlessEqual((long) counted.size(), usage.allocations(), "the count of", kinds);
    // An array counts with its padding, which only the driver knows.
    if (counted.stream().noneMatch(cell -> cell.kind == Cell.Kind.ARRAY)) {
      long bytes = counted.stream().mapToLong(cell -> cell.real.byteSize()).sum();
      Mismatch.unlessEqual(bytes, usage.requestedBytes(), "the requested size of", kinds);
    }
  }
}
