package dev.unibuf.tests.parity;

import static dev.unibuf.tests.parity.Precision.BFLOAT16;
import static dev.unibuf.tests.parity.Precision.DOUBLE;
import static dev.unibuf.tests.parity.Precision.FLOAT;
import static dev.unibuf.tests.parity.Precision.HALF;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Every conversion between an integer and a floating-point type, and between two of those. */
class ConversionSweepTest extends KernelSuite {
  /** An integer type, by what the names of conversions call it. */
  private record Whole(String word, int bits, boolean signed) {
    static final List<Whole> ALL =
        List.of(
            new Whole("short", 16, true),
            new Whole("ushort", 16, false),
            new Whole("int", 32, true),
            new Whole("uint", 32, false),
            new Whole("ll", 64, true),
            new Whole("ull", 64, false));

    BigInteger truncate(long x) {
      long top = x << (64 - bits);
      return (signed ? BigInteger.valueOf(top) : IntegerSweepTest.unsigned(top))
          .shiftRight(64 - bits);
    }

    /** A card clamps. It makes a NaN zero, or the top bit alone if either type has 64 bits. */
    long convert(double x, Precision from, Rounding mode) {
      BigInteger least = signed ? truncate(1L << (bits - 1)) : BigInteger.ZERO;
      BigInteger most = truncate(~least.longValue());
      if (Double.isNaN(x)) {
        return bits == 64 || from == DOUBLE ? truncate(1L << (bits - 1)).longValue() : 0;
      }
      double finite = Math.max(-1e30, Math.min(mode.toWhole(x), 1e30));
      return new BigDecimal(finite).toBigInteger().max(least).min(most).longValue();
    }

    boolean convertsWith(Precision other) {
      return bits > 16 || other == HALF || other == BFLOAT16;
    }
  }

  @Test
  void fromIntegers() {
    // Each precision's ties, and the numbers on both sides of them.
    List<Long> edges =
        LongStream.of(
                0, 257, 2049, 65520, (1 << 24) + 1, 1L << 31, (1L << 53) + 1, 257L << 54, 1L << 63)
            .flatMap(x -> LongStream.of(x - 1, x, x + 1, -x))
            .boxed()
            .toList();
    Sweep<Long> sweep =
        Sweep.ofOneOperand("long long", edges, random -> random.nextLong() >> random.nextInt(64));
    sweep.include("cuda_bf16.h");
    for (Precision to : Precision.values()) {
      for (Whole from : Whole.ALL) {
        for (Rounding mode : Rounding.values()) {
          boolean isLossless = to == DOUBLE && from.bits < 64;
          if (from.convertsWith(to) && (mode == Rounding.RN || !isLossless)) {
            sweep.exact(
                "__%s2%s_%s(a)".formatted(from.word, to.word, mode),
                (a, b, c) -> to.round(Exact.of(from.truncate(a)), mode));
          }
        }
      }
      sweep.exact(
          to.type + "(a)", (a, b, c) -> to.round(Exact.of(BigInteger.valueOf(a)), Rounding.RN));
    }
    for (Precision to : List.of(HALF, BFLOAT16)) {
      String fromBits = "__short_as_" + to.word + "(a)";
      sweep.exact(fromBits, (a, b, c) -> to.decode(a.intValue()));
      sweep.exact("__" + to.word + "_as_ushort(" + fromBits + ")", (a, b, c) -> a & 0xffff);
    }
    check(sweep);
  }

  @Test
  void fromFloatingPoint() {
    Sweep<Double> sweep =
        Sweep.ofOneOperand(
            "double",
            floatingEdges(),
            random -> Math.scalb(random.nextDouble(-1, 1), random.nextInt(-30, 70)));
    sweep.include("cuda_bf16.h");
    for (Precision from : Precision.values()) {
      String operand = "as_" + from.word;
      sweep.declare("%s %s = a;".formatted(from.type, operand));
      sweep.exact(operand, (a, b, c) -> from.round(a));
      for (Whole to : Whole.ALL) {
        for (Rounding mode : Rounding.values()) {
          if (to.convertsWith(from)) {
            sweep.exact(
                "__%s2%s_%s(%s)".formatted(from.word, to.word, mode, operand),
                (a, b, c) -> to.convert(from.round(a), from, mode));
          }
        }
      }
    }
    for (Rounding mode : Rounding.values()) {
      sweep.exact("__double2float_" + mode + "(a)", (a, b, c) -> FLOAT.round(Exact.of(a), mode));
      for (Precision to : List.of(HALF, BFLOAT16)) {
        sweep.exact(
            "__float2%s_%s(as_float)".formatted(to.word, mode),
            (a, b, c) -> to.round(Exact.of(FLOAT.round(a)), mode));
      }
    }
    sweep.exact("__double2half(a)", (a, b, c) -> HALF.round(a));
    sweep.exact("__double2bfloat16(a)", (a, b, c) -> BFLOAT16.round(a));
    sweep.exact("__half(as_bfloat16)", (a, b, c) -> HALF.round(BFLOAT16.round(a)));
    sweep.exact("__nv_bfloat16(as_half)", (a, b, c) -> BFLOAT16.round(HALF.round(a)));
    sweep.exact("(int) as_half", (a, b, c) -> (int) HALF.round(a));
    sweep.exact("(int) as_bfloat16", (a, b, c) -> (int) BFLOAT16.round(a));
    sweep.exact("llrint(a)", (a, b, c) -> a.isNaN() ? Long.MIN_VALUE : (long) Math.rint(a));
    check(sweep);
  }

  private static List<Double> floatingEdges() {
    DoubleStream edges =
        DoubleStream.of(
            0,
            0.5,
            1.5,
            2.5,
            32767.5,
            65535.5,
            0x1p31 - 0.5,
            0x1p31,
            0x1p32 - 0.5,
            0x1p32,
            0x1p63,
            0x1p64,
            1 / 0.0,
            Double.NaN);
    for (Precision of : List.of(HALF, BFLOAT16, FLOAT)) {
      double half = of.epsilon() / 2;
      double overflow = of.most() / (2 - of.epsilon()) * (2 - half);
      DoubleStream ties =
          DoubleStream.of(
              of.least() / 2, of.leastNormal() * (1 - half), 1 + half, 1 + 3 * half, overflow);
      edges = DoubleStream.concat(edges, ties);
    }
    return edges
        .flatMap(x -> DoubleStream.of(x, Math.nextDown(x), Math.nextUp(x), Math.nextUp((float) x)))
        .flatMap(x -> DoubleStream.of(x, -x))
        .boxed()
        .toList();
  }
}
