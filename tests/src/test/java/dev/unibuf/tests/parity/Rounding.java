package dev.unibuf.tests.parity;

import java.util.Locale;

/** CUDA's four roundings: to nearest, to zero, up and down. */
enum Rounding {
  RN,
  RZ,
  RU,
  RD;

  double toWhole(double x) {
    return switch (this) {
      case RN -> Math.rint(x);
      case RZ -> x < 0 ? Math.ceil(x) : Math.floor(x);
      case RU -> Math.ceil(x);
      case RD -> Math.floor(x);
    };
  }

  /** Returns the end of an intrinsic's name. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
