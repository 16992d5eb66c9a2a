package dev.unibuf.tests.parity;

import static dev.unibuf.tests.parity.Precision.FLOAT;
import static dev.unibuf.tests.parity.Rounding.RN;
import static dev.unibuf.tests.parity.Sweep.ANY;

import java.util.function.BiPredicate;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The floating-point operations whose every bit is defined, over edge values. */
class ArithmeticSweepTest extends KernelSuite {
  private Precision type;
  private Sweep<Double> sweep;

  /** Unlike Java's, a card's minimum passes over a NaN. */
  static double least(double a, double b) {
    return Double.isNaN(a) ? b : Double.isNaN(b) ? a : Math.min(a, b);
  }

  static double most(double a, double b) {
    return -least(-a, -b);
  }

  static double saturated(double x) {
    return x > 0 ? Math.min(x, 1) : 0;
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE"})
  void ofFloatAndDouble(Precision precision) {
    type = precision;
    sweep = type.sweep(0.1);
    for (Rounding mode : Rounding.values()) {
      addRounded(mode);
    }
    addFunctions(type == FLOAT ? "f" : "");
    // In global memory, a card's atomic sum of floats takes a subnormal number for zero.
    sweep.atomic(
        "atomicAdd(cell, b)",
        (a, b, c) -> type == FLOAT && hasSubnormal(a, b, a + b) ? ANY : type.round(a + b));
    if (type == FLOAT) {
      sweep.atomic("atomicExch(cell, b)", (a, b, c) -> b);
      sweep.exact("__saturatef(a)", (a, b, c) -> saturated(a));
    }
    check(sweep);
  }

  private boolean hasSubnormal(double... values) {
    return DoubleStream.of(values).anyMatch(x -> x != 0 && Math.abs(x) < type.leastNormal());
  }

  private void addRounded(Rounding mode) {
    String start = type == FLOAT ? "__f" : "__d";
    sweep.exact(
        start + "add_" + mode + "(a, b)", (a, b, c) -> type.round(Exact.sum(a, b, mode), mode));
    sweep.exact(
        start + "sub_" + mode + "(a, b)", (a, b, c) -> type.round(Exact.sum(a, -b, mode), mode));
    sweep.exact(
        start + "mul_" + mode + "(a, b)", (a, b, c) -> type.round(Exact.product(a, b), mode));
    sweep.exact(
        start + "div_" + mode + "(a, b)", (a, b, c) -> type.round(Exact.quotient(a, b), mode));
    sweep.exact(start + "rcp_" + mode + "(a)", (a, b, c) -> type.round(Exact.quotient(1, a), mode));
    sweep.exact(start + "sqrt_" + mode + "(a)", (a, b, c) -> type.round(Exact.root(a), mode));
    sweep.exact(
        (type == FLOAT ? "__fmaf_" : "__fma_") + mode + "(a, b, c)",
        (a, b, c) -> type.round(Exact.fused(a, b, c, mode), mode));
  }

  private void addFunctions(String f) {
    sweep.declare("Operand whole; int exponent;");
    sweep.exact("a / b", (a, b, c) -> type.round(a / b));
    sweep.exact("sqrt" + f + "(a)", (a, b, c) -> type.round(Math.sqrt(a)));
    sweep.exact("fma" + f + "(a, b, c)", (a, b, c) -> type.round(Exact.fused(a, b, c, RN), RN));
    sweep.exact("fmin" + f + "(a, b)", (a, b, c) -> least(a, b));
    sweep.exact("fmax" + f + "(a, b)", (a, b, c) -> most(a, b));
    sweep.exact("min(a, b)", (a, b, c) -> least(a, b));
    sweep.exact("max(a, b)", (a, b, c) -> most(a, b));
    sweep.exact("abs(a)", (a, b, c) -> Math.abs(a));
    sweep.exact("floor" + f + "(a)", (a, b, c) -> Math.floor(a));
    sweep.exact("ceil" + f + "(a)", (a, b, c) -> Math.ceil(a));
    sweep.exact("trunc" + f + "(a)", (a, b, c) -> Rounding.RZ.toWhole(a));
    sweep.exact("rint" + f + "(a)", (a, b, c) -> Math.rint(a));
    sweep.exact("round" + f + "(a)", (a, b, c) -> Math.copySign(Math.floor(Math.abs(a) + 0.5), a));
    sweep.exact("fmod" + f + "(a, b)", (a, b, c) -> a % b);
    sweep.exact("remainder" + f + "(a, b)", (a, b, c) -> Math.IEEEremainder(a, b));
    sweep.exact("fdim" + f + "(a, b)", (a, b, c) -> a <= b ? 0 : type.round(a - b));
    sweep.exact("copysign" + f + "(a, b)", (a, b, c) -> b.isNaN() ? ANY : Math.copySign(a, b));
    sweep.exact("ldexp" + f + "(a, -3)", (a, b, c) -> type.round(a / 8));
    sweep.exact("modf" + f + "(a, &whole)", (a, b, c) -> a.isInfinite() ? 1 / a : a % 1);
    sweep.exact("whole", (a, b, c) -> Rounding.RZ.toWhole(a));
    sweep.exact(
        "frexp" + f + "(a, &exponent)",
        (a, b, c) -> hasExponent(a) ? Math.scalb(a, -exponent(a) - 1) : a);
    sweep.exact("exponent", (a, b, c) -> hasExponent(a) ? exponent(a) + 1 : 0);
    sweep.exact(
        "ilogb" + f + "(a)",
        (a, b, c) ->
            hasExponent(a) ? exponent(a) : a.isInfinite() ? Integer.MAX_VALUE : Integer.MIN_VALUE);
    sweep.exact("isnan(a)", (a, b, c) -> a.isNaN());
    sweep.exact("isinf(a)", (a, b, c) -> a.isInfinite());
    sweep.exact("isfinite(a)", (a, b, c) -> Double.isFinite(a));
    sweep.exact("signbit(a)", (a, b, c) -> a.isNaN() ? ANY : Math.copySign(1, a) < 0);
  }

  private static boolean hasExponent(double x) {
    return x != 0 && Double.isFinite(x);
  }

  private static int exponent(double x) {
    return Math.abs(x) < 1 ? Math.getExponent(x * 0x1p64) - 64 : Math.getExponent(x);
  }

  @ParameterizedTest
  @EnumSource(names = {"HALF", "BFLOAT16"})
  void of16BitsAloneAndInPairs(Precision precision) {
    type = precision;
    sweep = type.sweep();
    sweep.declare(type.type + "2 ca(c, a), cb(c, b), bc(b, c), ab(a, b);");
    sweep.declare("Operand changed;");
    addNarrowArithmetic("add", "+", (a, b) -> a + b);
    addNarrowArithmetic("sub", "-", (a, b) -> a - b);
    addNarrowArithmetic("mul", "*", (a, b) -> a * b);
    addNarrowBinary("__hmin%s", ArithmeticSweepTest::least);
    addNarrowBinary("__hmax%s", ArithmeticSweepTest::most);
    addNarrowBinary("__hmin%s_nan", Math::min);
    addNarrowBinary("__hmax%s_nan", Math::max);
    addNarrowFused("", x -> x);
    addNarrowFused("_sat", ArithmeticSweepTest::saturated);
    addNarrowFused("_relu", x -> Math.max(x, 0));
    addNarrowUnary("__hneg%s", x -> -x);
    addNarrowUnary("__habs%s", Math::abs);
    addNarrowUnary("h%sfloor", Math::floor);
    addNarrowUnary("h%sceil", Math::ceil);
    addNarrowUnary("h%srint", Math::rint);
    addNarrowUnary("h%strunc", Rounding.RZ::toWhole);
    addNarrowComparison("eq", "==", (a, b) -> a.doubleValue() == b.doubleValue());
    addNarrowComparison("ne", "!=", (a, b) -> a.doubleValue() != b.doubleValue());
    addNarrowComparison("lt", "<", (a, b) -> a < b);
    addNarrowComparison("le", "<=", (a, b) -> a <= b);
    addNarrowComparison("gt", ">", (a, b) -> a > b);
    addNarrowComparison("ge", ">=", (a, b) -> a >= b);
    addPairParts(type.word);
    sweep.exact("changed = a, ++changed", (a, b, c) -> type.round(a + 1));
    sweep.exact("__hisnan(a)", (a, b, c) -> a.isNaN());
    sweep.exact("__hisinf(a)", (a, b, c) -> a.isInfinite() ? (int) Math.signum(a) : 0);
    sweep.atomic("atomicAdd(cell, b)", (a, b, c) -> type.round(a + b));
    check(sweep);
  }

  private void addNarrowArithmetic(String name, String operator, DoubleBinaryOperator exact) {
    addNarrowBinary("__h" + name + "%s", exact);
    addNarrowBinary(
        "__h" + name + "%s_sat", (a, b) -> saturated(type.round(exact.applyAsDouble(a, b))));
    Sweep.Expectation<Double> rounded = (a, b, c) -> type.round(exact.applyAsDouble(a, b));
    sweep.exact("changed = a, changed " + operator + "= b", rounded);
    sweep.exact("(ab " + operator + " bc).x", rounded);
  }

  private void addNarrowBinary(String name, DoubleBinaryOperator exact) {
    addNarrow(name, "(a, b)", "(ca, cb)", (a, b, c) -> type.round(exact.applyAsDouble(a, b)));
  }

  private void addNarrowUnary(String name, DoubleUnaryOperator exact) {
    addNarrow(name, "(a)", "(ca)", (a, b, c) -> exact.applyAsDouble(a));
  }

  private void addNarrowFused(String suffix, DoubleUnaryOperator then) {
    addNarrow(
        "__hfma%s" + suffix,
        "(a, b, c)",
        "(ca, cb, bc)",
        (a, b, c) -> then.applyAsDouble(type.round(Exact.fused(a, b, c, RN), RN)));
  }

  /** Adds a function, and its form for pairs, whose name has a 2 in the place of {@code %s}. */
  private void addNarrow(
      String name, String ones, String pairs, Sweep.Expectation<Double> expected) {
    sweep.exact(name.formatted("") + ones, expected);
    sweep.exact(name.formatted("2") + pairs + ".y", expected);
  }

  private void addNarrowComparison(
      String name, String operator, BiPredicate<Double, Double> holds) {
    BiPredicate<Double, Double> unordered = (a, b) -> a.isNaN() || b.isNaN();
    BiPredicate<Double, Double> ordered = holds.and(unordered.negate());
    sweep.exact("a " + operator + " b", (a, b, c) -> holds.test(a, b));
    sweep.exact("ab " + operator + " bc", (a, b, c) -> holds.test(a, b) && holds.test(b, c));
    sweep.exact("__h" + name + "u(a, b)", (a, b, c) -> holds.or(unordered).test(a, b));
    sweep.exact("__h" + name + "2(ca, cb).y", (a, b, c) -> ordered.test(a, b) ? 1.0 : 0.0);
    sweep.exact(
        "__h" + name + "2_mask(ab, bc)",
        (a, b, c) -> (ordered.test(a, b) ? 0xffff : 0) | (ordered.test(b, c) ? 0xffff0000 : 0));
  }

  private void addPairParts(String word) {
    sweep.exact("__low2float(ab)", (a, b, c) -> a);
    sweep.exact("__high2" + word + "(ab)", (a, b, c) -> b);
    sweep.exact("__low2" + word + "2(ab).y", (a, b, c) -> a);
    sweep.exact("__high2" + word + "2(ab).x", (a, b, c) -> b);
    sweep.exact("__lowhigh2highlow(ab).x", (a, b, c) -> b);
    sweep.exact("__lows2" + word + "2(ab, cb).y", (a, b, c) -> c);
    sweep.exact("__highs2" + word + "2(ab, bc).x", (a, b, c) -> b);
    sweep.exact("__halves2" + word + "2(a, b).y", (a, b, c) -> b);
    sweep.exact("__" + word + "22float2(ab).y", (a, b, c) -> b);
    sweep.exact("__floats2" + word + "2_rn(a, b).x", (a, b, c) -> a);
  }
}
