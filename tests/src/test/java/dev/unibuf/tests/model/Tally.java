package dev.unibuf.tests.model;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** Counts what a run did, to show that it reached what it claims to. */
final class Tally {
  private final Map<String, Long> counts = new HashMap<>();
  long operations;

  void count(String what) {
    count(what, 1);
  }

  void count(String what, long times) {
    if (times > 0) {
      counts.merge(what, times, Long::sum);
    }
  }

  void add(Tally other) {
    operations += other.operations;
    other.counts.forEach((what, count) -> counts.merge(what, count, Long::sum));
  }

  Map<String, Long> counts() {
    return new TreeMap<>(counts);
  }
}
