package dev.unibuf.tests.support;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.OS;

/** Tells, without asking unibuf, which of the compilers that the simulator can use are here. */
public final class HostCompilers {
  private HostCompilers() {}

  public static boolean has(String name) {
    return OS.LINUX.isCurrentOs()
        && Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .anyMatch(folder -> Files.isExecutable(Path.of(folder, name)));
  }

  public static boolean any() {
    return has("g++") || has("clang++");
  }
}
