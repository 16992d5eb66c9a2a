package dev.unibuf.tests.parity;

import static dev.unibuf.tests.parity.Sweep.ANY;
import static java.lang.Integer.compareUnsigned;
import static java.lang.Integer.toUnsignedLong;

import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The integer functions, intrinsics and atomics, over edge values. */
class IntegerSweepTest extends KernelSuite {
  static final List<Integer> INTS =
      List.of(
          0,
          1,
          2,
          5,
          16,
          31,
          32,
          33,
          -1,
          -2,
          -32,
          0x7f80_ff01,
          0x807f_01ff,
          0x8000_7fff,
          0x80_0000,
          0x100_0001,
          0x7654_3210,
          Integer.MAX_VALUE,
          Integer.MIN_VALUE);

  private static final List<Long> LONGS =
      List.of(
          0L,
          1L,
          -1L,
          63L,
          1L << 31,
          1L << 32,
          (1L << 32) - 1,
          -1L << 32,
          0x0123_4567_89ab_cdefL,
          Long.MAX_VALUE,
          Long.MIN_VALUE);

  private final Sweep<Integer> ints = new Sweep<>("int", INTS, Random::nextInt);

  static BigInteger unsigned(long x) {
    return new BigInteger(Long.toUnsignedString(x));
  }

  private static long joined(int low, int high) {
    return (long) high << 32 | toUnsignedLong(low);
  }

  private static int unsignedMin(int a, int b) {
    return compareUnsigned(a, b) < 0 ? a : b;
  }

  private static int unsignedMax(int a, int b) {
    return compareUnsigned(a, b) > 0 ? a : b;
  }

  /** Returns one of the word's parts of {@code width} bits. */
  private static int part(int word, int index, int width, boolean signed) {
    int top = word << (32 - width * (index + 1));
    return signed ? top >> (32 - width) : top >>> (32 - width);
  }

  @Test
  void intrinsicsAndAtomicsOf32Bits() {
    ints.declare("unsigned ua = a, ub = b, uc = c, *ucell = (unsigned*) cell;");
    addBitIntrinsics();
    addArithmetic();
    addDotProducts("a, b, c", true);
    addDotProducts("ua, ub, uc", false);
    addAtomics();
    check(ints);
  }

  private void addBitIntrinsics() {
    ints.exact("__popc(a)", (a, b, c) -> Integer.bitCount(a));
    ints.exact("__brev(a)", (a, b, c) -> Integer.reverse(a));
    ints.exact("__clz(a)", (a, b, c) -> Integer.numberOfLeadingZeros(a));
    ints.exact("__ffs(a)", (a, b, c) -> a == 0 ? 0 : Integer.numberOfTrailingZeros(a) + 1);
    ints.exact("__fns(a, b & 31, c % 4)", (a, b, c) -> setBit(a, b & 31, c % 4));
    ints.exact(
        "__byte_perm(a, b, c)",
        (a, b, c) ->
            IntStream.range(0, 4)
                .map(i -> ((int) (joined(a, b) >> (8 * ((c >> (4 * i)) & 7))) & 255) << (8 * i))
                .sum());
    ints.exact("__funnelshift_l(c, a, b)", (a, b, c) -> (int) (joined(c, a) << (b & 31) >> 32));
    ints.exact("__funnelshift_r(c, a, b)", (a, b, c) -> (int) (joined(c, a) >> (b & 31)));
    ints.exact(
        "__funnelshift_lc(c, a, b)", (a, b, c) -> (int) (joined(c, a) << unsignedMin(b, 32) >> 32));
    ints.exact(
        "__funnelshift_rc(c, a, b)", (a, b, c) -> (int) (joined(c, a) >> unsignedMin(b, 32)));
    ints.exact("__int_as_float(a)", (a, b, c) -> (double) Float.intBitsToFloat(a));
    ints.exact("__float_as_int(__uint_as_float(a))", (a, b, c) -> a);
    ints.exact("__hiloint2double(a, b)", (a, b, c) -> Double.longBitsToDouble(joined(b, a)));
  }

  /** Finds the nth set bit from {@code base}, downwards if n is negative. */
  private static int setBit(int mask, int base, int n) {
    return IntStream.iterate(base, at -> at >= 0 && at < 32, at -> n < 0 ? at - 1 : at + 1)
        .limit(n == 0 ? 1 : 32)
        .filter(at -> (mask >> at & 1) == 1)
        .skip(Math.max(Math.abs(n) - 1, 0))
        .findFirst()
        .orElse(-1);
  }

  private void addArithmetic() {
    ints.exact("min(a, b)", (a, b, c) -> Math.min(a, b));
    ints.exact("max(a, b)", (a, b, c) -> Math.max(a, b));
    ints.exact("min(a, ub)", (a, b, c) -> unsignedMin(a, b));
    ints.exact("umax(a, b)", (a, b, c) -> unsignedMax(a, b));
    ints.exact("abs(a)", (a, b, c) -> a == Integer.MIN_VALUE ? ANY : Math.abs(a));
    ints.exact("__mul24(a, b)", (a, b, c) -> (a << 8 >> 8) * (b << 8 >> 8));
    ints.exact("__umul24(a, b)", (a, b, c) -> (a & 0xffffff) * (b & 0xffffff));
    ints.exact("__mulhi(a, b)", (a, b, c) -> ((long) a * b) >> 32);
    ints.exact("__umulhi(a, b)", (a, b, c) -> (toUnsignedLong(a) * toUnsignedLong(b)) >>> 32);
    ints.exact("__hadd(a, b)", (a, b, c) -> ((long) a + b) >> 1);
    ints.exact("__rhadd(a, b)", (a, b, c) -> (1L + a + b) >> 1);
    ints.exact("__uhadd(a, b)", (a, b, c) -> (toUnsignedLong(a) + toUnsignedLong(b)) / 2);
    ints.exact("__urhadd(a, b)", (a, b, c) -> (toUnsignedLong(a) + toUnsignedLong(b) + 1) / 2);
    ints.exact("__sad(a, b, c)", (a, b, c) -> Math.max(a, b) - Math.min(a, b) + c);
    ints.exact("__usad(a, b, c)", (a, b, c) -> unsignedMax(a, b) - unsignedMin(a, b) + c);
  }

  private void addDotProducts(String operands, boolean signed) {
    ints.exact("__dp4a(" + operands + ")", (a, b, c) -> c + dot(a, 8, b, signed));
    ints.exact("__dp2a_lo(" + operands + ")", (a, b, c) -> c + dot(a, 16, b, signed));
    ints.exact("__dp2a_hi(" + operands + ")", (a, b, c) -> c + dot(a, 16, b >> 16, signed));
  }

  private static int dot(int parts, int width, int bytes, boolean signed) {
    return IntStream.range(0, 32 / width)
        .map(i -> part(parts, i, width, signed) * part(bytes, i, 8, signed))
        .sum();
  }

  private void addAtomics() {
    for (String operands : List.of("(cell, b)", "(ucell, ub)", "_block(cell, b)")) {
      ints.atomic("atomicAdd" + operands, (a, b, c) -> a + b);
      ints.atomic("atomicSub" + operands, (a, b, c) -> a - b);
      ints.atomic("atomicExch" + operands, (a, b, c) -> b);
      ints.atomic("atomicAnd" + operands, (a, b, c) -> a & b);
      ints.atomic("atomicOr" + operands, (a, b, c) -> a | b);
      ints.atomic("atomicXor" + operands, (a, b, c) -> a ^ b);
    }
    ints.atomic("atomicMin(cell, b)", (a, b, c) -> Math.min(a, b));
    ints.atomic("atomicMax_system(cell, b)", (a, b, c) -> Math.max(a, b));
    ints.atomic("atomicMin(ucell, ub)", (a, b, c) -> unsignedMin(a, b));
    ints.atomic("atomicMax(ucell, ub)", (a, b, c) -> unsignedMax(a, b));
    ints.atomic("atomicInc(ucell, ub)", (a, b, c) -> compareUnsigned(a, b) >= 0 ? 0 : a + 1);
    ints.atomic(
        "atomicDec(ucell, ub)", (a, b, c) -> a == 0 || compareUnsigned(a, b) > 0 ? b : a - 1);
    ints.atomic("atomicCAS(cell, b, c)", (a, b, c) -> a.equals(b) ? c : a);
    ints.exact(
        "*cell = a, atomicCAS((unsigned short*) cell, (unsigned short) b, (unsigned short) c), *cell",
        (a, b, c) -> a.shortValue() == b.shortValue() ? (a & ~0xffff) | (c & 0xffff) : a);
  }

  @Test
  void intrinsicsAndAtomicsOf64Bits() {
    Sweep<Long> longs = new Sweep<>("long long", LONGS, Random::nextLong);
    longs.declare("unsigned long long ub = b, *ucell = (unsigned long long*) cell;");
    longs.exact("__popcll(a)", (a, b, c) -> Long.bitCount(a));
    longs.exact("__brevll(a)", (a, b, c) -> Long.reverse(a));
    longs.exact("__clzll(a)", (a, b, c) -> Long.numberOfLeadingZeros(a));
    longs.exact("__ffsll(a)", (a, b, c) -> a == 0 ? 0 : Long.numberOfTrailingZeros(a) + 1);
    longs.exact("__mul64hi(a, b)", (a, b, c) -> Math.multiplyHigh(a, b));
    longs.exact(
        "__umul64hi(a, b)",
        (a, b, c) -> unsigned(a).multiply(unsigned(b)).shiftRight(64).longValue());
    longs.exact("min(a, b)", (a, b, c) -> Math.min(a, b));
    longs.exact("llmax(a, b)", (a, b, c) -> Math.max(a, b));
    longs.exact("max(a, ub)", (a, b, c) -> unsigned(a).max(unsigned(b)).longValue());
    longs.exact("llabs(a)", (a, b, c) -> a == Long.MIN_VALUE ? ANY : Math.abs(a));
    longs.exact("__double2hiint(__longlong_as_double(a))", (a, b, c) -> a >> 32);
    longs.exact("__double2loint(__longlong_as_double(a))", (a, b, c) -> a.intValue());
    longs.atomic("atomicAdd(ucell, ub)", (a, b, c) -> a + b);
    longs.atomic("atomicExch(ucell, ub)", (a, b, c) -> b);
    longs.atomic("atomicAnd(ucell, ub)", (a, b, c) -> a & b);
    longs.atomic("atomicOr(ucell, ub)", (a, b, c) -> a | b);
    longs.atomic("atomicXor(ucell, ub)", (a, b, c) -> a ^ b);
    longs.atomic("atomicMin(cell, b)", (a, b, c) -> Math.min(a, b));
    longs.atomic("atomicMax(cell, b)", (a, b, c) -> Math.max(a, b));
    longs.atomic("atomicMin(ucell, ub)", (a, b, c) -> unsigned(a).min(unsigned(b)).longValue());
    longs.atomic("atomicMax(ucell, ub)", (a, b, c) -> unsigned(a).max(unsigned(b)).longValue());
    longs.atomic("atomicCAS(ucell, ub, c)", (a, b, c) -> a.equals(b) ? c : a);
    check(longs);
  }

  @Test
  void intrinsicsOnTheBytesAndHalvesOfAWord() {
    for (int width : new int[] {8, 16}) {
      Packed signed = new Packed(ints, width, true);
      signed.add("add%d(a, b)", (x, y) -> x + y);
      signed.add("sub%d(a, b)", (x, y) -> x - y);
      signed.add("neg%d(a)", (x, y) -> -x);
      signed.add("abs%d(a)", (x, y) -> Math.abs(x));
      signed.add("negss%d(a)", (x, y) -> signed.clamp(-x));
      signed.add("absss%d(a)", (x, y) -> signed.clamp(Math.abs(x)));
      signed.addTest("eq", (x, y) -> x == y ? 1 : 0);
      signed.addTest("ne", (x, y) -> x != y ? 1 : 0);
      signed.addThoseOfEitherSign("s");
      Packed unsigned = new Packed(ints, width, false);
      unsigned.add("haddu%d(a, b)", (x, y) -> (x + y) / 2);
      unsigned.addThoseOfEitherSign("u");
    }
    check(ints);
  }

  private record Packed(Sweep<Integer> sweep, int width, boolean signed) {
    void addThoseOfEitherSign(String sign) {
      String operands = sign + "%d(a, b)";
      add("add" + sign + "s%d(a, b)", (x, y) -> clamp(x + y));
      add("sub" + sign + "s%d(a, b)", (x, y) -> clamp(x - y));
      add("avg" + operands, (x, y) -> (x + y + Integer.signum(x + y)) / 2);
      add("absdiff" + operands, (x, y) -> Math.abs(x - y));
      add("min" + operands, Math::min);
      add("max" + operands, Math::max);
      addTest("gt" + sign, (x, y) -> x > y ? 1 : 0);
      addTest("ge" + sign, (x, y) -> x >= y ? 1 : 0);
      addTest("lt" + sign, (x, y) -> x < y ? 1 : 0);
      addTest("le" + sign, (x, y) -> x <= y ? 1 : 0);
      sweep.exact(
          call("sad" + operands),
          (a, b, c) -> parts().map(i -> Math.abs(of(a, i) - of(b, i))).sum());
    }

    void addTest(String name, IntBinaryOperator holds) {
      add("set" + name + "%d(a, b)", holds);
      add("cmp" + name + "%d(a, b)", (x, y) -> -holds.applyAsInt(x, y));
    }

    void add(String form, IntBinaryOperator each) {
      int mask = (1 << width) - 1;
      sweep.exact(
          call(form),
          (a, b, c) ->
              parts().map(i -> (each.applyAsInt(of(a, i), of(b, i)) & mask) << (width * i)).sum());
    }

    int clamp(int x) {
      int least = signed ? -1 << (width - 1) : 0;
      return Math.max(least, Math.min(x, least + (1 << width) - 1));
    }

    private String call(String form) {
      return "__v" + form.replace("%d", Integer.toString(32 / width));
    }

    private IntStream parts() {
      return IntStream.range(0, 32 / width);
    }

    private int of(int word, int index) {
      return part(word, index, width, signed);
    }
  }
}
