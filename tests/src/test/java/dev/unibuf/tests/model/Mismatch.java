package dev.unibuf.tests.model;

import java.util.Objects;

/** unibuf and the model disagree. */
final class Mismatch extends AssertionError {
  private static final long serialVersionUID = 1;

  Mismatch(String message) {
    super(message);
  }

  Mismatch(String message, Throwable cause) {
    super(message, cause);
  }

  static void unlessEqual(Object expected, Object actual, String what, Object subject) {
    if (!Objects.equals(expected, actual)) {
      throw new Mismatch("%s %s is %s, not %s".formatted(what, subject, actual, expected));
    }
  }
}
