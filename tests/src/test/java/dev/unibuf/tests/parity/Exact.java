package dev.unibuf.tests.parity;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.function.IntSupplier;
import java.util.stream.DoubleStream;

/**
 * The exact result of an operation, as far as rounding needs it.
 *
 * @param nearest the nearest double
 * @param side the sign of the exact result less that double
 */
record Exact(double nearest, int side) {
  static Exact of(double x) {
    return new Exact(x, 0);
  }

  static Exact of(BigInteger x) {
    return new Exact(x.doubleValue(), new BigDecimal(x).compareTo(big(x.doubleValue())));
  }

  /** Returns a times b plus c. Terms that cancel give -0 when rounding down, and else +0. */
  static Exact fused(double a, double b, double c, Rounding mode) {
    double x = mode == Rounding.RD ? -Math.fma(-a, b, -c) : Math.fma(a, b, c);
    return near(x, () -> big(a).multiply(big(b)).add(big(c)).compareTo(big(x)), a, b, c);
  }

  static Exact sum(double a, double b, Rounding mode) {
    return fused(a, 1, b, mode);
  }

  static Exact product(double a, double b) {
    return fused(a, b, -0.0, Rounding.RN);
  }

  static Exact quotient(double a, double b) {
    double x = a / b;
    return b == 0
        ? of(x)
        : near(x, () -> big(a).compareTo(big(x).multiply(big(b))) * (b < 0 ? -1 : 1), a, b);
  }

  static Exact root(double a) {
    double x = Math.sqrt(a);
    return a < 0 ? of(x) : near(x, () -> big(a).compareTo(big(x).pow(2)), a);
  }

  private static Exact near(double x, IntSupplier side, double... operands) {
    if (!DoubleStream.of(operands).allMatch(Double::isFinite)) {
      return of(x);
    }
    return new Exact(x, Double.isFinite(x) ? side.getAsInt() : x > 0 ? -1 : 1);
  }

  private static BigDecimal big(double x) {
    return new BigDecimal(x);
  }
}
