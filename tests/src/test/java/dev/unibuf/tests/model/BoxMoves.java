package dev.unibuf.tests.model;

import static dev.unibuf.tests.model.Verdict.Breach.ARGUMENT;
import static dev.unibuf.tests.model.Verdict.Breach.BOUNDS;

import dev.unibuf.AllocationOptions;
import dev.unibuf.ArrayShape;
import dev.unibuf.Box;
import dev.unibuf.ChannelType;
import dev.unibuf.Extent;
import dev.unibuf.Gpu;
import dev.unibuf.GpuArray;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Mipmapped arrays, and copies between boxes in them and pitched rows in regions. */
final class BoxMoves {
  // An array has square levels of bytes, 8 and 4 on a side. Its cell has one after the other.
  private static final int SIDE = 8;
  static final ArrayShape SHAPE =
      ArrayShape.of(ChannelType.UINT8, 1, Extent.of(SIDE, SIDE)).withLevels(2);

  /** An array's levels are taken while it is open, for the calls that come too late. */
  record Array(Cell cell, GpuArray real, List<Box> levels) {}

  /** One end of a copy: what it guards, and where in its cell each byte lies, row after row. */
  private record End(Part guarded, List<Integer> places, boolean fits, Supplier<Box> real) {}

  private BoxMoves() {}

  static void allocateOrClose(World world) {
    int slot = world.arrays.vacancy(world.random, array -> !array.cell.open);
    if (slot < 0) {
      close(world, world.arrays.find(world.random, any -> true));
      return;
    }
    Gpu gpu = world.anyGpu();
    String name = world.newName("array");
    Runnable call =
        () -> {
          GpuArray real = gpu.allocateArray(SHAPE, AllocationOptions.labelled(name));
          Cell cell = new Cell(gpu, name, SIDE * SIDE * 5 / 4);
          world.arrays.put(slot, new Array(cell, real, List.of(real.level(0), real.level(1))));
        };
    world.call(new Verdict(), call, "allocateArray", name);
  }

  static void close(World world, Array array) {
    world.call(new Verdict(), array.real::close, "GpuArray.close", array.cell);
    world.rules.close(array.cell);
  }

  static Work copy(World world, Lane lane) {
    int width = 1 + world.random.nextInt(SIDE / 2);
    int height = 1 + world.random.nextInt(SIDE / 2);
    End from = anyEnd(world, lane, width, height);
    End to = anyEnd(world, lane, width, height);
    if (from == null || to == null) {
      return null;
    }
    boolean share =
        from.guarded.cell() == to.guarded.cell()
            && from.places.stream().anyMatch(to.places::contains);
    // Whether rows that only interleave can be proved apart is left to unibuf.
    if (!share
        && from.guarded.overlaps(to.guarded)
        && from.guarded.cell().kind != Cell.Kind.ARRAY) {
      return null;
    }
    return new Work(
        "copyBox",
        List.of(from.guarded.reading(), to.guarded),
        () -> new Verdict().when(share, ARGUMENT).when(!from.fits || !to.fits, BOUNDS),
        stream -> stream.copyBox(from.real.get(), to.real.get()),
        () -> {
          for (int i = 0; i < width * height; i++) {
            to.guarded.cell().bytes[to.places.get(i)] =
                from.guarded.cell().bytes[from.places.get(i)];
          }
        });
  }

  private static End anyEnd(World world, Lane lane, int width, int height) {
    boolean reckless = world.reckless();
    Array array =
        world.arrays.find(
            world.random, apt -> reckless || (apt.cell.open && apt.cell.owner == lane.owner));
    return array != null && world.oneIn(2)
        ? inArray(world, array, width, height)
        : inRegion(world, lane, width, height);
  }

  private static End inArray(World world, Array array, int width, int height) {
    int level = world.random.nextInt(2);
    int side = SIDE >> level;
    int x = world.random.nextInt(side - width + 1);
    int y = world.random.nextInt(side - height + 1);
    Part whole = new Part(array.cell, level * SIDE * SIDE, side * side, true);
    Box box = array.levels.get(level).slice(x, y, 0, Extent.of(width, height));
    return new End(
        whole, places(whole.offset() + y * side + x, side, width, height), true, () -> box);
  }

  private static End inRegion(World world, Lane lane, int width, int height) {
    int pitch = width + world.random.nextInt(8);
    int reach = (height - 1) * pitch + width;
    Part given = world.partFor(lane, reach > 1 && world.oneIn(24) ? reach - 1 : reach + 8);
    return given == null
        ? null
        : new End(
            given.first(reach),
            places(given.offset(), pitch, width, height),
            given.size() >= reach,
            () -> Box.of(given.real(), Extent.of(width, height), pitch));
  }

  private static List<Integer> places(int first, int pitch, int width, int height) {
    return IntStream.range(0, width * height)
        .mapToObj(i -> first + i / width * pitch + i % width)
        .toList();
  }
}
