package dev.unibuf.benchmarks;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** What a row's trials have set up, which lasts from round to round until the row is over. */
final class Fixtures {
  private static final Deque<AutoCloseable> OPEN = new ArrayDeque<>();
  private static final Map<String, Object> NAMED = new HashMap<>();

  private Fixtures() {}

  static synchronized <T extends AutoCloseable> T keep(T resource) {
    OPEN.push(resource);
    return resource;
  }

  static synchronized <T> T once(String name, Class<T> type, Supplier<T> make) {
    Object known = NAMED.get(name);
    if (known == null) {
      known = make.get();
      NAMED.put(name, known);
    }
    return type.cast(known);
  }

  static synchronized void clear() throws Exception {
    NAMED.clear();
    while (!OPEN.isEmpty()) {
      OPEN.pop().close();
    }
  }
}
