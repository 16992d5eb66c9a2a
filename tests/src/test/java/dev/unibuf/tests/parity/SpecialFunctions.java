package dev.unibuf.tests.parity;

import java.util.function.DoubleUnaryOperator;

/** What {@link Math} lacks, from the functions' definitions. Good to about 13 digits. */
final class SpecialFunctions {
  private static final int STEPS = 200;

  private SpecialFunctions() {}

  static double erf(double x) {
    if (Math.abs(x) > 6) {
      return Math.signum(x);
    }
    double term = x;
    double sum = x;
    for (int k = 1; k < STEPS; k++) {
      term *= 2 * x * x / (2 * k + 1);
      sum += term;
    }
    return 2 / Math.sqrt(Math.PI) * Math.exp(-x * x) * sum;
  }

  /** Takes a number between -1 and 1. */
  static double inverseErf(double y) {
    double x = 0;
    for (double step = 3; step > 1e-15; step /= 2) {
      x += erf(x) < y ? step : -step;
    }
    return x;
  }

  /** Takes a positive number, and moves it up to where Stirling's series is close. */
  static double logGamma(double x) {
    if (x < 30) {
      return logGamma(x + 1) - Math.log(x);
    }
    double series = 1 / (12 * x) - 1 / (360 * Math.pow(x, 3)) + 1 / (1260 * Math.pow(x, 5));
    return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series;
  }

  static double besselJ(int order, double x) {
    return meanOverHalfATurn(angle -> Math.cos(order * angle - x * Math.sin(angle)));
  }

  static double besselI(int order, double x) {
    return meanOverHalfATurn(angle -> Math.exp(x * Math.cos(angle)) * Math.cos(order * angle));
  }

  private static double meanOverHalfATurn(DoubleUnaryOperator periodic) {
    return KernelSuite.sum(STEPS, i -> periodic.applyAsDouble((i + 0.5) * Math.PI / STEPS)) / STEPS;
  }
}
