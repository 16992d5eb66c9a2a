package dev.unibuf.tests.parity;

import java.util.List;
import java.util.Random;
import java.util.function.IntBinaryOperator;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a warp's lanes do together, for each width and for whole and partial warps. */
class WarpSweepTest extends KernelSuite {
  private static final List<Integer> EDGES =
      List.of(0, 1, 3, 8, 17, 31, 32, 33, -1, Integer.MAX_VALUE, Integer.MIN_VALUE);

  private static final int SOME_LANES = 0x8f03_5a6c;

  private final Sweep<Integer> sweep = new Sweep<>("int", EDGES, Random::nextInt);

  /** Gives a result from the threads of the caller's group, and its rank among them. */
  private interface InGroup {
    Object of(int[] threads, int rank);
  }

  /** Tells whether two threads of a warp are in one group. */
  private interface Grouping {
    boolean joins(int thread, int other);
  }

  private void add(Grouping grouping, String expression, InGroup expected) {
    sweep.byThread(
        expression,
        thread -> {
          int[] threads =
              IntStream.range(thread & -32, (thread | 31) + 1)
                  .filter(other -> grouping.joins(thread, other))
                  .toArray();
          return expected.of(
              threads, (int) IntStream.of(threads).filter(it -> it < thread).count());
        });
  }

  private static Grouping tilesOf(int size) {
    return (thread, other) -> thread / size == other / size;
  }

  private int fold(int[] threads, int count, IntBinaryOperator combine) {
    return IntStream.of(threads).limit(count).map(sweep::a).reduce(combine).orElse(0);
  }

  /** Returns the operand {@code a} of the thread of this rank, or the caller's if there is none. */
  private int from(int[] threads, int rank, int own) {
    return sweep.a(threads[rank >= 0 && rank < threads.length ? rank : own]);
  }

  private static int lanesWhere(int[] threads, IntPredicate holds) {
    return IntStream.of(threads).filter(holds).map(thread -> 1 << (thread & 31)).sum();
  }

  private static int ranksWhere(int[] threads, IntPredicate holds) {
    return IntStream.range(0, threads.length)
        .filter(i -> holds.test(threads[i]))
        .map(i -> 1 << i)
        .sum();
  }

  private boolean isPositive(int thread) {
    return sweep.a(thread) > 0;
  }

  private IntPredicate sameLowBits(int thread) {
    return other -> (sweep.a(other) & 3) == (sweep.a(thread) & 3);
  }

  @Test
  void shufflesVotesMatchesAndReductions() {
    for (int width = 1; width <= 32; width *= 2) {
      addShuffles(width);
    }
    sweep.byThread("__shfl_xor_sync(~0u, a * 0x10001LL, 5)", i -> sweep.a(i ^ 5) * 0x10001L);
    sweep.byThread("__shfl_xor_sync(~0u, a / 3.0, 9)", i -> sweep.a(i ^ 9) / 3.0);
    sweep.byThread(
        "__shfl_sync(~0u, (float) a, 7)", i -> (double) sweep.a((i & -32) + 7).floatValue());
    sweep.byThread(
        "__shfl_xor_sync(~0u, (signed char) a, 1)", i -> (int) sweep.a(i ^ 1).byteValue());
    addCollectives("~0u", tilesOf(32));
    // Two groups of lanes make each call at once, each with its own mask.
    sweep.declare("unsigned some = " + SOME_LANES + ";");
    sweep.declare("unsigned lanes = some >> threadIdx.x % 32 & 1 ? some : ~some;");
    addCollectives(
        "lanes", (thread, other) -> (SOME_LANES >> thread & 1) == (SOME_LANES >> other & 1));
    check(sweep);
  }

  /** Each lane gives its own step, of which a card reads five bits. */
  private void addShuffles(int width) {
    String operands = "_sync(~0u, a, b, " + width + ")";
    Grouping tiles = tilesOf(width);
    add(tiles, "__shfl" + operands, (all, own) -> from(all, sweep.b(all[own]) & (width - 1), own));
    add(
        tiles,
        "__shfl_up" + operands,
        (all, own) -> from(all, own - (sweep.b(all[own]) & 31), own));
    add(
        tiles,
        "__shfl_down" + operands,
        (all, own) -> from(all, own + (sweep.b(all[own]) & 31), own));
    // This one may read an earlier tile, but not a later one.
    sweep.byThread(
        "__shfl_xor" + operands,
        thread -> {
          int other = thread ^ (sweep.b(thread) & 31);
          return sweep.a(other / width > thread / width ? thread : other);
        });
  }

  private void addCollectives(String mask, Grouping lanes) {
    String sync = "_sync(" + mask + ", ";
    add(lanes, "__shfl" + sync + "a, __ffs(" + mask + ") - 1)", (all, own) -> sweep.a(all[0]));
    add(lanes, "__ballot" + sync + "a > 0)", (all, own) -> lanesWhere(all, this::isPositive));
    add(
        lanes,
        "__any" + sync + "a > 0)",
        (all, own) -> IntStream.of(all).anyMatch(this::isPositive));
    add(
        lanes,
        "__all" + sync + "a > 0)",
        (all, own) -> IntStream.of(all).allMatch(this::isPositive));
    add(
        lanes,
        "__uni" + sync + "a > 0)",
        (all, own) -> IntStream.of(all).allMatch(it -> isPositive(it) == isPositive(all[own])));
    add(
        lanes,
        "__match_any" + sync + "a & 3)",
        (all, own) -> lanesWhere(all, sameLowBits(all[own])));
    add(
        lanes,
        "__match_all" + sync + "a > 0, cell)",
        (all, own) ->
            IntStream.of(all).allMatch(it -> isPositive(it) == isPositive(all[own]))
                ? lanesWhere(all, it -> true)
                : 0);
    addReduction(lanes, "__reduce_add" + sync + "a)", Integer::sum);
    addReduction(lanes, "__reduce_min" + sync + "a)", Math::min);
    addReduction(lanes, "__reduce_max" + sync + "a)", Math::max);
    addReduction(
        lanes,
        "__reduce_max" + sync + "(unsigned) a)",
        (a, b) -> Integer.compareUnsigned(a, b) > 0 ? a : b);
    addReduction(lanes, "__reduce_and" + sync + "a)", (a, b) -> a & b);
    addReduction(lanes, "__reduce_or" + sync + "a)", (a, b) -> a | b);
    addReduction(lanes, "__reduce_xor" + sync + "a)", (a, b) -> a ^ b);
  }

  private void addReduction(Grouping lanes, String call, IntBinaryOperator combine) {
    add(lanes, call, (all, own) -> fold(all, all.length, combine));
  }

  @Test
  void cooperativeGroupsOfLanes() {
    sweep.include("cooperative_groups.h");
    sweep.include("cooperative_groups/reduce.h");
    sweep.include("cooperative_groups/scan.h");
    sweep.declare("namespace cg = cooperative_groups;");
    sweep.declare("auto warp = cg::tiled_partition<32>(cg::this_thread_block());");
    sweep.declare("auto four = cg::tiled_partition<4>(warp);");
    sweep.declare("auto labelled = cg::labeled_partition(warp, a & 3);");
    sweep.declare("auto side = cg::binary_partition(warp, a > 0);");
    addGroup("warp", tilesOf(32));
    addGroup("four", tilesOf(4));
    addGroup("labelled", (thread, other) -> sameLowBits(thread).test(other));
    addRanks("side", (thread, other) -> isPositive(thread) == isPositive(other));
    addRanks("cg::tiled_partition(cg::this_thread_block(), 8)", tilesOf(8));
    addRanks("cg::this_thread()", tilesOf(1));
    sweep.byThread("four.shfl_xor(a, 3)", thread -> sweep.a(thread ^ 3));
    sweep.byThread("four.shfl(make_int4(0, 0, 0, a), 2).w", thread -> sweep.a((thread & -4) + 2));
    sweep.byThread("four.meta_group_rank()", thread -> thread % 32 / 4);
    sweep.byThread("four.meta_group_size()", thread -> 32 / 4);
    sweep.byThread("warp.meta_group_rank()", thread -> thread % Sweep.BLOCK / 32);
    sweep.byThread("warp.meta_group_size()", thread -> Sweep.BLOCK / 32);
    sweep.byThread("cg::this_grid().thread_rank()", thread -> thread);
    sweep.byThread("cg::this_grid().size()", thread -> sweep.threads());
    addReduction(tilesOf(4), "cg::reduce(four, a, cg::less<int>())", Math::min);
    addReduction(tilesOf(4), "cg::reduce(four, a, cg::bit_and<int>())", (a, b) -> a & b);
    addReduction(tilesOf(4), "cg::reduce(four, a, cg::bit_or<int>())", (a, b) -> a | b);
    addReduction(tilesOf(4), "cg::reduce(four, a, cg::bit_xor<int>())", (a, b) -> a ^ b);
    check(sweep);
  }

  private void addRanks(String group, Grouping lanes) {
    add(lanes, group + ".thread_rank()", (all, own) -> own);
    add(lanes, group + ".size()", (all, own) -> all.length);
  }

  private void addGroup(String group, Grouping lanes) {
    addRanks(group, lanes);
    add(
        lanes,
        group + ".shfl(a, " + group + ".size() - 1)",
        (all, own) -> sweep.a(all[all.length - 1]));
    add(lanes, group + ".shfl_up(a, 2)", (all, own) -> from(all, own - 2, own));
    add(lanes, group + ".shfl_down(a, 3)", (all, own) -> from(all, own + 3, own));
    add(lanes, group + ".ballot(a > 0)", (all, own) -> ranksWhere(all, this::isPositive));
    add(lanes, group + ".any(a > 0)", (all, own) -> IntStream.of(all).anyMatch(this::isPositive));
    add(lanes, group + ".all(a > 0)", (all, own) -> IntStream.of(all).allMatch(this::isPositive));
    add(
        lanes,
        group + ".match_any(a > 0 ? 1 : 0)",
        (all, own) -> ranksWhere(all, it -> isPositive(it) == isPositive(all[own])));
    addReduction(lanes, "cg::reduce(" + group + ", a, cg::greater<int>())", Math::max);
    addReduction(
        lanes, "cg::reduce(" + group + ", (unsigned) a, cg::plus<unsigned>())", Integer::sum);
    add(
        lanes,
        "cg::inclusive_scan(" + group + ", (unsigned) a)",
        (all, own) -> fold(all, own + 1, Integer::sum));
    add(
        lanes,
        "cg::exclusive_scan(" + group + ", (unsigned) a)",
        (all, own) -> fold(all, own, Integer::sum));
  }
}
