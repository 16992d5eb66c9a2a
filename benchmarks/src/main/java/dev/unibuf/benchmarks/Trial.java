package dev.unibuf.benchmarks;

import java.util.Map;

/** Work that is set up once, and then measured in rounds. */
interface Trial {
  /** Works for about {@code millis}, checks the result, and returns figures by name. */
  Map<String, Double> round(int millis) throws Exception;

  static void require(boolean holds, String what) {
    if (!holds) {
      throw new AssertionError("wrong result: " + what);
    }
  }
}
