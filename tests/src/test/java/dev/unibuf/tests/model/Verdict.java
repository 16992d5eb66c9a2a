package dev.unibuf.tests.model;

import dev.unibuf.AccessConflictException;
import dev.unibuf.AttachException;
import dev.unibuf.GpuOutOfMemoryException;
import java.util.ArrayList;
import java.util.List;

/** The rules that a call breaks. With none it must succeed, and else it must name one of them. */
final class Verdict {
  enum Breach {
    CLOSED(IllegalStateException.class),
    ARGUMENT(IllegalArgumentException.class),
    BOUNDS(IndexOutOfBoundsException.class),
    CONFLICT(AccessConflictException.class),
    ATTACH(AttachException.class),
    NO_ROOM(GpuOutOfMemoryException.class);

    private final Class<?> type;

    Breach(Class<?> type) {
      this.type = type;
    }
  }

  private final List<Breach> breaches = new ArrayList<>();

  /** Whether the call may queue a copy of mirrored memory, which a limited card judges as work. */
  boolean mayCopy;

  /** Whether a view would then refuse it. */
  boolean mayConflict;

  Verdict mayCopy(boolean copies, boolean underView) {
    mayCopy |= copies;
    mayConflict |= copies && underView;
    return this;
  }

  Verdict when(boolean broken, Breach breach) {
    if (broken) {
      breaches.add(breach);
    }
    return this;
  }

  Verdict and(Verdict other) {
    breaches.addAll(other.breaches);
    return mayCopy(other.mayCopy, other.mayConflict);
  }

  boolean isLegal() {
    return breaches.isEmpty();
  }

  /** Returns the breach that {@code thrown} stands for, or null if the call made none such. */
  Breach explain(RuntimeException thrown) {
    if (mayConflict && thrown.getClass() == Breach.CONFLICT.type) {
      return Breach.CONFLICT;
    }
    return breaches.stream().filter(b -> b.type == thrown.getClass()).findAny().orElse(null);
  }

  @Override
  public String toString() {
    return isLegal() ? "success" : "a refusal for " + breaches;
  }
}
