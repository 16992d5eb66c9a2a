package dev.unibuf.tests.parity;

import dev.unibuf.tests.parity.Sweep.Tolerance;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;

/** A floating-point type of CUDA C. Java holds its values as doubles. */
enum Precision {
  HALF("__half", "half", 10, 15),
  BFLOAT16("__nv_bfloat16", "bfloat16", 7, 127),
  FLOAT("float", "float", 23, 127),
  DOUBLE("double", "double", 52, 1023);

  final String type;

  /** What the names of conversions call it. */
  final String word;

  private final int fractionBits;
  private final int mostExponent;

  Precision(String type, String word, int fractionBits, int mostExponent) {
    this.type = type;
    this.word = word;
    this.fractionBits = fractionBits;
    this.mostExponent = mostExponent;
  }

  /** Returns the distance from 1 to the next value. */
  double epsilon() {
    return Math.scalb(1.0, -fractionBits);
  }

  double leastNormal() {
    return Math.scalb(1.0, 1 - mostExponent);
  }

  double least() {
    return leastNormal() * epsilon();
  }

  double most() {
    return Math.scalb(2 - epsilon(), mostExponent);
  }

  /** Allows so many units in the last place, taken at the bottom of a power of two. */
  Tolerance ulps(double count) {
    return new Tolerance(count * epsilon(), count * least());
  }

  double round(double x) {
    return round(Exact.of(x), Rounding.RN);
  }

  double round(Exact exact, Rounding mode) {
    double x = exact.nearest();
    double beside = exact.side() == 0 ? x : exact.side() > 0 ? Math.nextUp(x) : Math.nextDown(x);
    if (this == DOUBLE) {
      return switch (mode) {
        case RN -> x;
        case RZ -> Math.abs(beside) < Math.abs(x) ? beside : x;
        case RU -> Math.max(x, beside);
        case RD -> Math.min(x, beside);
      };
    }
    if (!Double.isFinite(x)) {
      return x;
    }
    // Of the two doubles around the exact result, the odd one is on no narrower type's boundary.
    double odd = (Double.doubleToLongBits(x) & 1) == 1 ? x : beside;
    double step = Math.scalb(epsilon(), Math.max(Math.getExponent(odd), 1 - mostExponent));
    double rounded = mode.toWhole(odd / step) * step;
    if (Math.abs(rounded) <= most()) {
      return rounded;
    }
    boolean grows = mode == Rounding.RN || mode == (x > 0 ? Rounding.RU : Rounding.RD);
    return Math.copySign(grows ? Double.POSITIVE_INFINITY : most(), x);
  }

  /** Returns the value of a 16-bit type that has these bits. */
  double decode(int bits) {
    int exponent = (bits & 0x7fff) >> fractionBits;
    double fraction = (bits & ((1 << fractionBits) - 1)) * epsilon();
    double size;
    if (exponent > 2 * mostExponent) {
      size = fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
    } else if (exponent == 0) {
      size = fraction * leastNormal();
    } else {
      size = Math.scalb(1 + fraction, exponent - mostExponent);
    }
    return (bits & 0x8000) == 0 ? size : -size;
  }

  /** Returns a sweep over the type's own edges and these others, each with both signs. */
  Sweep<Double> sweep(double... others) {
    DoubleStream own =
        DoubleStream.of(
            0, least(), leastNormal(), 0.5, 1, 1 + epsilon(), 2.5, 3, most(), 1 / 0.0, Double.NaN);
    List<Double> edges =
        DoubleStream.concat(own, DoubleStream.of(others))
            .flatMap(x -> DoubleStream.of(round(x), round(-x)))
            .boxed()
            .distinct()
            .toList();
    Sweep<Double> sweep = new Sweep<>(type, edges, this::any);
    if (fractionBits < 16) {
      sweep.include("cuda_bf16.h");
    }
    return sweep;
  }

  private double any(Random random) {
    return round(Math.scalb(random.nextDouble(-1, 1), random.nextInt(-3, 6)));
  }
}
