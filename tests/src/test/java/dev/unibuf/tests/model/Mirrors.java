package dev.unibuf.tests.model;

import dev.unibuf.Gpu;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What the model adds for mirrored memory. Its bytes are those of any other memory, wherever they
 * are. Only two things can show: the host may wait for a copy, and the card may have no room.
 */
final class Mirrors {
  /** How many {@link Rig#unit}s a tight rig's device budget has room for. */
  static final int UNITS = 3;

  /** The steps of each graph that is open, or is being recorded. */
  final List<List<Work>> graphs = new ArrayList<>();

  private final Rig rig;
  private final Map<Cell, BitSet> writtenOnCard = new HashMap<>();
  private final Map<Cell, BitSet> prefetched = new HashMap<>();

  Mirrors(Rig rig) {
    this.rig = rig;
  }

  void acceptWork(Part part) {
    if (part.writes()) {
      mark(writtenOnCard, part, true);
    }
  }

  void acceptPrefetch(Part part) {
    mark(prefetched, part, true);
  }

  void acceptHold(Part part) {
    mark(writtenOnCard, part, false);
    if (part.writes()) {
      mark(prefetched, part, false);
    }
  }

  /** Returns false only if the host can have {@code part} with no copy. */
  boolean mayFetch(Part part) {
    return isMarked(writtenOnCard, part);
  }

  boolean mayWaitForCopy(Part part) {
    return mayFetch(part) || (part.writes() && isMarked(prefetched, part));
  }

  /** Returns whether work on {@code parts} may evict, and so wait for the card. */
  boolean mayEvict(List<Part> parts) {
    return parts.stream().anyMatch(part -> isScarce(part.cell().owner) && isMirrored(part));
  }

  /** Returns whether {@code parts} do not fit beside all that graphs and loans keep on the card. */
  boolean lackRoom(List<Part> parts, List<Hold> holds) {
    return mayEvict(parts) && neededFor(parts, holds) > UNITS * rig.unit;
  }

  long neededFor(List<Part> parts, List<Hold> holds) {
    Stream<Part> recorded =
        graphs.stream()
            .flatMap(List::stream)
            .flatMap(step -> step.parts().stream())
            .filter(
                it -> it.cell().open || holds.stream().anyMatch(h -> h.part.cell() == it.cell()));
    Stream<Part> lent = holds.stream().filter(h -> h.kind == Hold.Kind.LOAN).map(h -> h.part);
    return Stream.of(parts.stream(), recorded, lent)
        .flatMap(some -> some)
        .filter(part -> isMirrored(part) && isScarce(part.cell().owner))
        .map(Part::cell)
        .distinct()
        .mapToLong(cell -> cell.real.byteSize())
        .sum();
  }

  boolean isScarce(Gpu gpu) {
    return rig.unit > 0 && gpu == rig.gpu;
  }

  private static boolean isMirrored(Part part) {
    return part.cell().kind == Cell.Kind.MIRRORED && part.size() > 0;
  }

  private static void mark(Map<Cell, BitSet> marks, Part part, boolean value) {
    if (isMirrored(part)) {
      marks
          .computeIfAbsent(part.cell(), cell -> new BitSet())
          .set(part.offset(), part.offset() + part.size(), value);
    }
  }

  private static boolean isMarked(Map<Cell, BitSet> marks, Part part) {
    BitSet marked = marks.get(part.cell());
    return marked != null && !marked.get(part.offset(), part.offset() + part.size()).isEmpty();
  }
}
