package dev.unibuf.tests.guarantees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AllocationOptions;
import dev.unibuf.Gpu;
import dev.unibuf.Memory;
import dev.unibuf.SimulatedCard;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Kind;
import dev.unibuf.tests.support.PropertyChange;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Seeded programs, on each way that a pool can work. */
class PoolPropertiesTest extends GpuSuite {
  enum Setup {
    DEFAULT,
    SET_BUDGETS,
    SMALL_RESERVE,
    ALL_IN_RESERVE,
    UNPOOLED
  }

  private void open(Setup setup, long seed) {
    Gpu.Builder builder = builder().simulatedCard(SimulatedCard.full().withScheduleSeed(seed));
    switch (setup) {
      case SET_BUDGETS -> builder.pinnedBudget(16 * MIB).deviceBudget(16 * MIB);
      case SMALL_RESERVE -> builder.pinnedReserve(MIB);
      case ALL_IN_RESERVE -> builder.pinnedReserve(32 * MIB);
      case UNPOOLED -> keep(new PropertyChange("unibuf.pool", "false"));
      case DEFAULT -> {}
    }
    use(builder);
  }

  @ParameterizedTest
  @EnumSource
  void newMemoryIsZeroAndNoBytesHaveTwoOwners(Setup setup) {
    for (long seed = 0; seed < 3; seed++) {
      open(setup, seed);
      long reserve = gpu.stats().pinned().reservedBytes();
      SplittableRandom random = new SplittableRandom(seed);
      try (PoolStorm storm = new PoolStorm(gpu)) {
        for (int step = 0; step < 250; step++) {
          storm.step(random);
        }
        assertThat(storm.reads.sum()).isGreaterThan(400);
      }
      gpu.trim();
      assertThat(gpu.stats().pinned().reservedBytes()).isEqualTo(reserve);
      assertThat(gpu.stats().pinned().cachedBytes()).isEqualTo(reserve);
      assertThat(gpu.stats().device().reservedBytes()).isZero();
    }
  }

  /** All that is open comes to the whole budget, to the byte, again and again. */
  @ParameterizedTest
  @EnumSource
  void aSetBudgetAdmitsWhateverItsSizeClassesAddUpTo(Kind kind) {
    int budget = 8 * MIB;
    use(builder().pinnedBudget(budget).managedBudget(budget).deviceBudget(budget));
    SplittableRandom random = new SplittableRandom(1);
    AllocationOptions unzeroed = AllocationOptions.defaults().withoutZeroing();
    List<Memory> live = new ArrayList<>();
    for (int step = 0; step < 200; step++) {
      long room = budget - live.stream().mapToLong(Memory::byteSize).sum();
      long size = random.nextLong(8, 16) << random.nextInt(12, 19);
      if (size > room || live.size() == 6) {
        if (room > 0) {
          kind.allocate(gpu, room, unzeroed).close();
        }
        live.remove(random.nextInt(live.size())).close();
      } else {
        live.add(keep(kind.allocate(gpu, size, unzeroed)));
      }
    }
    assertThat(kind.usage(gpu).peakBytes()).isEqualTo(budget);
  }
}
