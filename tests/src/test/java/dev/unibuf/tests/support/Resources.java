package dev.unibuf.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;

/** Reads the files that lie in a test's own package. */
public final class Resources {
  private Resources() {}

  public static byte[] bytes(Class<?> test, String name) {
    try (InputStream file = Objects.requireNonNull(test.getResourceAsStream(name), name)) {
      return file.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static String text(Class<?> test, String name) {
    return new String(bytes(test, name), UTF_8);
  }
}
