package dev.unibuf.tests.parity;

import static dev.unibuf.tests.parity.Precision.FLOAT;
import static dev.unibuf.tests.parity.SpecialFunctions.besselI;
import static dev.unibuf.tests.parity.SpecialFunctions.besselJ;
import static dev.unibuf.tests.parity.SpecialFunctions.erf;
import static dev.unibuf.tests.parity.SpecialFunctions.inverseErf;
import static dev.unibuf.tests.parity.SpecialFunctions.logGamma;
import static dev.unibuf.tests.parity.Sweep.ANY;

import dev.unibuf.tests.parity.Sweep.Tolerance;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The maths functions whose last bits CUDA leaves open, over edge values. */
class MathsSweepTest extends KernelSuite {
  /** For the common functions of float and double, in units in the last place. */
  private static final int ULPS = 6;

  /** For those of the 16-bit types. */
  private static final int NARROW_ULPS = 2;

  private static final Tolerance SPECIAL_OF_FLOAT = new Tolerance(1e-5, 1e-5);
  private static final Tolerance SPECIAL_OF_DOUBLE = new Tolerance(1e-10, 1e-10);

  /** For a card's fast approximations, between -4 and 4. */
  private static final Tolerance FAST = new Tolerance(1e-4, 1e-5);

  private static final double ROOT_TWO = Math.sqrt(2);

  private Precision type;
  private Sweep<Double> sweep;

  /** What the type adds to a function's name. */
  private String suffix = "";

  private static double log2(double x) {
    return Math.log(x) / Math.log(2);
  }

  /** Unlike Java's, C's power of one is always one. */
  private static double power(double x, double y) {
    return x == 1 || (x == -1 && Double.isInfinite(y)) ? 1 : Math.pow(x, y);
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE"})
  void ofFloatAndDouble(Precision precision) {
    type = precision;
    suffix = type == FLOAT ? "f" : "";
    sweep = type.sweep(100);
    addCommon();
    addSpecial(type == FLOAT ? SPECIAL_OF_FLOAT : SPECIAL_OF_DOUBLE);
    if (type == FLOAT) {
      addFast();
    }
    check(sweep);
  }

  private void addCommon() {
    unary("sin", Math::sin);
    unary("cos", Math::cos);
    unary("tan", Math::tan);
    unary("asin", Math::asin);
    unary("acos", Math::acos);
    unary("atan", Math::atan);
    unary("sinh", Math::sinh);
    unary("cosh", Math::cosh);
    unary("tanh", Math::tanh);
    unary("exp", Math::exp);
    unary("exp2", x -> Math.pow(2, x));
    unary("exp10", x -> Math.pow(10, x));
    unary("expm1", Math::expm1);
    unary("log", Math::log);
    unary("log2", MathsSweepTest::log2);
    unary("log10", Math::log10);
    unary("log1p", Math::log1p);
    unary("cbrt", Math::cbrt);
    unary("rcbrt", x -> 1 / Math.cbrt(x));
    unary("rsqrt", x -> 1 / Math.sqrt(x));
    binary("pow" + suffix + "(a, b)", MathsSweepTest::power);
    binary("pow(a, 3)", (a, b) -> Math.pow(a, 3));
    binary("atan2" + suffix + "(a, b)", Math::atan2);
    // Within a card's error, the largest finite number overflows.
    binary("hypot" + suffix + "(a / 2, b / 2)", (a, b) -> Math.hypot(a / 2, b / 2));
    sweep.declare("Operand sine, cosine;");
    binary("sincos" + suffix + "(a, &sine, &cosine), sine", (a, b) -> Math.sin(a));
    binary("cosine", (a, b) -> Math.cos(a));
  }

  private void unary(String name, DoubleUnaryOperator exact) {
    binary(name + suffix + "(a)", (a, b) -> exact.applyAsDouble(a));
  }

  private void binary(String call, DoubleBinaryOperator exact) {
    sweep.within(type.ulps(ULPS), call, (a, b, c) -> type.round(exact.applyAsDouble(a, b)));
  }

  private void addSpecial(Tolerance tolerance) {
    Range wide = new Range(sweep, tolerance, suffix, -32, 32);
    wide.add("sinpi", x -> Math.sin(Math.PI * x));
    wide.add("cospi", x -> Math.cos(Math.PI * x));
    wide.add("asinh", x -> Math.log(x + Math.hypot(x, 1)));
    wide.add("erf", SpecialFunctions::erf);
    wide.add("erfc", x -> 1 - erf(x));
    wide.add("normcdf", x -> (1 + erf(x / ROOT_TWO)) / 2);
    wide.add("j0", x -> besselJ(0, x));
    wide.add("j1", x -> besselJ(1, x));
    wide.add("cyl_bessel_i0", x -> besselI(0, x));
    wide.add("cyl_bessel_i1", x -> besselI(1, x));
    Range positive = new Range(sweep, tolerance, suffix, 1e-3, 32);
    positive.add("lgamma", SpecialFunctions::logGamma);
    positive.add("tgamma", x -> Math.exp(logGamma(x)));
    Range unit = new Range(sweep, tolerance, suffix, -1, 1);
    unit.add("atanh", x -> Math.log((1 + x) / (1 - x)) / 2);
    unit.add("erfinv", SpecialFunctions::inverseErf);
    unit.add("erfcx", x -> Math.exp(x * x) * (1 - erf(x)));
    Range chance = new Range(sweep, tolerance, suffix, 1e-3, 1);
    chance.add("erfcinv", x -> inverseErf(1 - x));
    chance.add("normcdfinv", x -> ROOT_TWO * inverseErf(2 * x - 1));
    sweep.within(
        tolerance,
        "norm3d" + suffix + "(a, b, c)",
        (a, b, c) -> a * a + b * b + c * c < 1e9 ? Math.sqrt(a * a + b * b + c * c) : ANY);
  }

  private void addFast() {
    Range small = new Range(sweep, FAST, suffix, -4, 4);
    small.add("__sin", Math::sin);
    small.add("__cos", Math::cos);
    small.add("__exp", Math::exp);
    small.add("__exp10", x -> Math.pow(10, x));
    small.add("__log", Math::log);
    small.add("__log2", MathsSweepTest::log2);
    small.add("__log10", Math::log10);
    new Range(sweep, FAST, suffix, -1, 1).add("__tan", Math::tan);
    sweep.within(
        FAST,
        "__powf(a, b)",
        (a, b, c) -> Math.abs(a) + Math.abs(b) < 8 ? type.round(Math.exp(b * Math.log(a))) : ANY);
    sweep.within(
        FAST,
        "__fdividef(a, b)",
        (a, b, c) -> Math.abs(b) > 0x1p126 ? a * (0 / b) : type.round(a / b));
  }

  /** Adds functions that are checked only between two bounds. */
  private record Range(
      Sweep<Double> sweep, Tolerance tolerance, String suffix, double from, double to) {
    void add(String name, DoubleUnaryOperator exact) {
      sweep.within(
          tolerance,
          name + suffix + "(a)",
          (a, b, c) -> from < a && a < to ? exact.applyAsDouble(a) : ANY);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"HALF", "BFLOAT16"})
  void of16Bits(Precision precision) {
    type = precision;
    sweep = type.sweep(100);
    sweep.declare(type.type + "2 ca(c, a), cb(c, b);");
    narrow("sqrt", Math::sqrt);
    narrow("rsqrt", x -> 1 / Math.sqrt(x));
    narrow("rcp", x -> 1 / x);
    narrow("exp", Math::exp);
    narrow("exp2", x -> Math.pow(2, x));
    narrow("exp10", x -> Math.pow(10, x));
    narrow("log", Math::log);
    narrow("log2", MathsSweepTest::log2);
    narrow("log10", Math::log10);
    narrow("sin", Math::sin);
    narrow("cos", Math::cos);
    sweep.within(type.ulps(NARROW_ULPS), "a / b", (a, b, c) -> type.round(a / b));
    sweep.within(type.ulps(NARROW_ULPS), "__h2div(ca, cb).y", (a, b, c) -> type.round(a / b));
    check(sweep);
  }

  private void narrow(String name, DoubleUnaryOperator exact) {
    Sweep.Expectation<Double> rounded = (a, b, c) -> type.round(exact.applyAsDouble(a));
    sweep.within(type.ulps(NARROW_ULPS), "h" + name + "(a)", rounded);
    sweep.within(type.ulps(NARROW_ULPS), "h2" + name + "(ca).y", rounded);
  }
}
