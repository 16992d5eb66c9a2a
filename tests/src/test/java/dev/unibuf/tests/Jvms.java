package dev.unibuf.tests;

import java.util.List;
import java.util.stream.Stream;

/** Child JVMs with more flags than unibuf needs. */
final class Jvms {
  private Jvms() {}

  static ChildJvm with(String... flags) {
    List<String> needed = ChildJvm.flagsFor("ALL-UNNAMED");
    return new ChildJvm().flags(Stream.concat(needed.stream(), Stream.of(flags)).toList());
  }
}
