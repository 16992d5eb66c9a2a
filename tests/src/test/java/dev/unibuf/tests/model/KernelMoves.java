package dev.unibuf.tests.model;

import static dev.unibuf.tests.model.Verdict.Breach.ARGUMENT;
import static dev.unibuf.tests.support.SampleKernels.ONE_THREAD;

import dev.unibuf.GpuStream;
import dev.unibuf.Use;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** Launches, and the end of a module. A launch returns null without memory. */
final class KernelMoves {
  private static final int LONGEST_LAUNCH = 24;
  private static final String OVERWRITING = "launch that overwrites";

  private KernelMoves() {}

  static Work launch(World world, Lane lane) {
    Code code = world.rig.code();
    Part source = world.partFor(lane, world.anySize());
    Part out = world.partFor(lane, world.anySize());
    Part spare = world.partFor(lane, world.anySize());
    if (source == null || out == null || spare == null) {
      return null;
    }
    Part in = world.oneIn(4) ? source : source.reading();
    int n = Math.min(Math.min(in.size(), out.size()), LONGEST_LAUNCH);
    if (world.oneIn(3)) {
      List<Part> rows = world.oneIn(2) ? List.of(in, out) : List.of(in, spare.reading(), out);
      BiConsumer<GpuStream, Object> call =
          (stream, salt) -> {
            List<Use> table = rows.stream().map(Part::use).toList();
            stream.launch(code.mixRows, ONE_THREAD, table, rows.size() - 1, n, salt);
          };
      return mixing(world, "launch with a table", code, rows, n, call);
    }
    if (world.oneIn(4)) {
      Part all = out.first(n);
      BiConsumer<GpuStream, Object> call =
          (stream, salt) ->
              stream.launch(code.replace, ONE_THREAD, in.use(), Use.overwrite(all.real()), n, salt);
      return mixing(world, OVERWRITING, code, List.of(in, all), n, call);
    }
    if (world.oneIn(4) && Code.HAS_VARIABLES) {
      Part stored = world.partOf(code.variable, n).reading();
      BiConsumer<GpuStream, Object> call =
          (stream, salt) ->
              stream.launch(code.mixStored, ONE_THREAD, stored.offset(), out.real(), n, salt);
      return mixing(world, "launch that reads a variable", code, List.of(stored, out), n, call);
    }
    BiConsumer<GpuStream, Object> call =
        (stream, salt) -> stream.launch(code.mix, ONE_THREAD, in.use(), out.real(), n, salt);
    return mixing(world, "launch", code, List.of(in, out), n, call);
  }

  /** Returns a launch that mixes {@code n} bytes of the first of its parts into the last. */
  private static Work mixing(
      World world,
      String name,
      Code code,
      List<Part> named,
      int n,
      BiConsumer<GpuStream, Object> call) {
    Part in = named.get(0);
    Part out = named.get(named.size() - 1);
    int salt = world.random.nextInt(256);
    boolean mistyped = world.oneIn(24);
    Object given =
        mistyped ? world.any(List.<Object>of((long) salt, (short) salt, salt + 1f)) : salt;
    // Any kernel may write its module's variable, and ends with it.
    List<Part> parts = new ArrayList<>(named);
    parts.add(code.variable.whole());
    return new Work(
        name,
        parts,
        () -> new Verdict().when(mistyped, ARGUMENT),
        stream -> call.accept(stream, given),
        () -> {
          for (int i = 0; i < n; i++) {
            int a = in.cell().bytes[in.offset() + i];
            int b = name.equals(OVERWRITING) ? 0 : out.cell().bytes[out.offset() + i];
            out.cell().bytes[out.offset() + i] =
                a == Cell.UNKNOWN || b == Cell.UNKNOWN ? Cell.UNKNOWN : Code.mix(a, b, salt);
          }
        });
  }

  /** The next module may come from this one's image, and still starts with a variable of zeroes. */
  static void closeModule(World world) {
    Rig rig = world.rig;
    Code code = rig.code();
    if (world.oneIn(2)) {
      world.call(new Verdict(), () -> rig.image = code.module.image(), "image");
    }
    world.call(new Verdict(), code.module::close, "GpuModule.close");
    world.rules.close(code.variable);
  }
}
