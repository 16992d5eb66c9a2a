package dev.unibuf.tests.parity;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Expressions of CUDA C in the operands {@code a}, {@code b} and {@code c}, each with what Java
 * says that it comes to. One kernel works them out for each pair of some edge values, and for
 * random operands.
 *
 * <p>An {@code Integer} is compared with a result's low 32 bits, so that it serves for an unsigned
 * one. Any NaN equals any other, and the two zeroes differ.
 */
final class Sweep<T extends Number> {
  /** Stands for a result that CUDA leaves open, or that is out of the expectation's range. */
  static final Object ANY = new Object();

  static final int BLOCK = 64;

  private static final int RANDOM_CASES = 256;
  private static final int MISMATCHES_SHOWN = 6;

  /** Gives a number, a boolean or {@link #ANY}. */
  interface Expectation<T> {
    Object of(T a, T b, T c);
  }

  /** How far a result may be from what is expected: a share of its size, plus an amount. */
  record Tolerance(double relative, double absolute) {
    static final Tolerance NONE = new Tolerance(0, 0);

    boolean admits(double actual, double expected) {
      return Double.compare(actual, expected) == 0
          || (!equals(NONE)
              && Double.isFinite(expected)
              && Math.abs(actual - expected) <= relative * Math.abs(expected) + absolute);
    }
  }

  private record Check(String expression, Tolerance tolerance, IntFunction<Object> ofThread) {}

  private final String type;
  private final List<List<T>> cases = new ArrayList<>();
  private final List<Check> checks = new ArrayList<>();
  private final List<String> headers = new ArrayList<>();
  private final List<String> declarations = new ArrayList<>();

  Sweep(String type, List<T> edges, Function<Random, T> any) {
    this(type, edges, edges, any);
  }

  /** Returns a sweep in which only {@code a} takes each edge value. */
  static <T extends Number> Sweep<T> ofOneOperand(
      String type, List<T> edges, Function<Random, T> any) {
    return new Sweep<>(type, edges, edges.subList(0, 1), any);
  }

  private Sweep(String type, List<T> edges, List<T> edgesOfB, Function<Random, T> any) {
    this.type = type;
    Random random = new Random(1);
    for (T a : edges) {
      for (T b : edgesOfB) {
        cases.add(List.of(a, b, edges.get(random.nextInt(edges.size()))));
      }
    }
    for (int i = 0; i < RANDOM_CASES || cases.size() % BLOCK != 0; i++) {
      cases.add(List.of(any.apply(random), any.apply(random), any.apply(random)));
    }
  }

  void include(String header) {
    headers.add("#include <" + header + ">");
  }

  /** Adds a statement that comes before the expressions. */
  void declare(String statement) {
    declarations.add(statement);
  }

  void exact(String expression, Expectation<T> expected) {
    within(Tolerance.NONE, expression, expected);
  }

  void within(Tolerance tolerance, String expression, Expectation<T> expected) {
    checks.add(new Check(expression, tolerance, i -> expected.of(a(i), b(i), c(i))));
  }

  /** Adds an expression whose result depends on other threads' operands. */
  void byThread(String expression, IntFunction<Object> expected) {
    checks.add(new Check(expression, Tolerance.NONE, expected));
  }

  /**
   * Adds a call that finds {@code a} in {@code *cell}, must return it, and leaves another value.
   */
  void atomic(String call, Expectation<T> left) {
    exact("*cell = a, " + call, (a, b, c) -> a);
    exact("*cell", left);
  }

  T a(int thread) {
    return cases.get(thread).get(0);
  }

  T b(int thread) {
    return cases.get(thread).get(1);
  }

  T c(int thread) {
    return cases.get(thread).get(2);
  }

  int threads() {
    return cases.size();
  }

  int resultCount() {
    return threads() * checks.size();
  }

  private boolean isFloating() {
    return a(0) instanceof Double;
  }

  long[] operands() {
    return cases.stream()
        .flatMap(List::stream)
        .mapToLong(x -> isFloating() ? Double.doubleToRawLongBits(x.doubleValue()) : x.longValue())
        .toArray();
  }

  String source() {
    return """
        %s
        typedef %s Stored;
        typedef %s Operand;
        %s
        __device__ void evaluate(Operand a, Operand b, Operand c, Operand* cell, Results& result) {
        %s
        %s
        }
        """
        .formatted(
            String.join("\n", headers),
            isFloating() ? "double" : "long long",
            type,
            KernelSuite.resource("sweep.cu"),
            String.join("\n", declarations),
            checks.stream().map(it -> "result((" + it.expression + "));").collect(joining("\n")));
  }

  /** Describes the first few wrong results of each expression. */
  List<String> mismatches(long[] results) {
    List<String> found = new ArrayList<>();
    for (int i = 0; i < checks.size(); i++) {
      Check check = checks.get(i);
      int first = i * threads();
      List<Object> expected = IntStream.range(0, threads()).mapToObj(check.ofThread).toList();
      if (expected.stream().allMatch(ANY::equals)) {
        found.add(check.expression + " is never checked");
      }
      List<String> wrong = new ArrayList<>();
      for (int thread = 0; thread < threads(); thread++) {
        Object wanted = expected.get(thread);
        Object actual = readLike(wanted, results[first + thread]);
        if (!agree(actual, wanted, check.tolerance)) {
          wrong.add(
              "\n  thread %d %s: %s, not %s".formatted(thread, cases.get(thread), actual, wanted));
        }
      }
      if (!wrong.isEmpty()) {
        String shown = wrong.stream().limit(MISMATCHES_SHOWN).collect(joining());
        found.add(check.expression + " is wrong " + wrong.size() + " times:" + shown);
      }
    }
    return found;
  }

  private static Object readLike(Object expected, long bits) {
    if (expected instanceof Double) return Double.longBitsToDouble(bits);
    if (expected instanceof Integer) return (int) bits;
    if (expected instanceof Boolean) return bits != 0;
    return expected.equals(ANY) ? ANY : bits;
  }

  private static boolean agree(Object actual, Object expected, Tolerance tolerance) {
    return expected instanceof Double number
        ? tolerance.admits((Double) actual, number)
        : actual.equals(expected);
  }
}
