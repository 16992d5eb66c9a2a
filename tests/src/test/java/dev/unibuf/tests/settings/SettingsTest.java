package dev.unibuf.tests.settings;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.Attach;
import dev.unibuf.Backend;
import dev.unibuf.Gpu;
import dev.unibuf.SimulatedCard;
import dev.unibuf.tests.support.ChildJvm;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Programs;
import dev.unibuf.tests.support.PropertyChange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** System properties and variables, and the builder's precedence over them. */
class SettingsTest extends GpuSuite {
  private void set(String name, String value) {
    keep(new PropertyChange("unibuf." + name, value));
  }

  @ParameterizedTest
  @CsvSource({"4096, 4096", "0, 0", "512m, 536870912", "2GiB, 2147483648", "' 1.5 kB ', 1536"})
  void aBudgetIsReadAsPeopleTypeIt(String text, long bytes) {
    set("budget.pinned", text);

    use(builder());

    assertThat(gpu.stats().pinned().budgetBytes()).isEqualTo(bytes);
  }

  @Test
  void propertiesChooseTheBackendTheCardAndTheBudgets() {
    set("backend", "Simulator");
    set("simulator.card", "limited");
    set("budget.managed", "2m");
    set("budget.device", "3m");

    use(Gpu.builder());

    assertThat(gpu.backend()).isEqualTo(Backend.SIMULATOR);
    assertThat(gpu.capabilities().concurrentManagedAccess()).isFalse();
    assertThat(gpu.stats().managed().budgetBytes()).isEqualTo(2 * MIB);
    assertThat(gpu.stats().device().budgetBytes()).isEqualTo(3 * MIB);
  }

  @Test
  void propertiesChooseTheDeviceAndOversubscription() {
    set("device", "1");
    set("oversubscription", "true");

    simulate(SimulatedCard.full().withDevices(2).withTotalMemory(MIB));

    assertThat(gpu.capabilities().device()).isEqualTo(1);
    assertThat(keep(gpu.allocateManaged(2 * MIB, Attach.HOST)).isOpen()).isTrue();
  }

  @Test
  void aPropertyChoosesTheReserveUnlessTheBuilderDoes() {
    set("reserve.pinned", " 2 mib ");

    use(builder());
    assertThat(gpu.stats().pinned().reservedBytes()).isEqualTo(2 * MIB);
    use(builder().pinnedReserve(0));
    assertThat(gpu.stats().pinned().reservedBytes()).isZero();
  }

  @Test
  void theBuilderOutranksTheProperties() {
    set("backend", "cuda");
    set("budget.pinned", "1m");

    use(builder().backend(Backend.SIMULATOR).pinnedBudget(KIB));

    assertThat(gpu.backend()).isEqualTo(Backend.SIMULATOR);
    assertThat(gpu.stats().pinned().budgetBytes()).isEqualTo(KIB);
  }

  @Test
  void aVariableServesWhereItsPropertyIsUnset() throws Exception {
    ChildJvm.Exit exit =
        new ChildJvm()
            .variable("UNIBUF_BUDGET_PINNED", "1m")
            .variable("UNIBUF_BUDGET_DEVICE", "1m")
            .property("unibuf.budget.device", "2m")
            .run(Programs.Describe.class);

    assertThat(exit.succeeded())
        .containsPattern("pinned memory.*budget 1 MiB")
        .containsPattern("device memory.*budget 2 MiB");
  }

  @ParameterizedTest
  @CsvSource({
    "backend, gpu, 'cuda, simulator, auto'",
    "simulator.card, small, 'full, limited'",
    "simulator.timeout, soon, 30s",
    "simulator.timeout, 0, above zero",
    "device, -1, whole number",
    "trace, yes, 'true, false'",
    "pool, off, 'true, false'",
    "collect, 0, 'true, false'",
    "reserve.pinned, half, a size",
    "budget.pinned, lots, a size",
    "budget.pinned, -1, a size",
    "budget.managed, 1.5, a size",
    "budget.device, 9999999999T, a size"
  })
  void aWrongValueIsRefusedWithTheRightOnes(String name, String value, String valid) {
    set(name, value);

    assertRefused(IllegalArgumentException.class, builder()::open, "unibuf." + name, value, valid);
  }

  @Test
  void aMisspeltPropertyIsRefused() {
    set("budget.pined", "1m");

    assertRefused(IllegalArgumentException.class, builder()::open, "pined", "unibuf.budget.pinned");
  }

  @Test
  void theBuilderRefusesNegativeNumbers() {
    Class<IllegalArgumentException> type = IllegalArgumentException.class;

    assertRefused(type, () -> builder().device(-1), "device is -1");
    assertRefused(type, () -> builder().pinnedBudget(-1), "pinnedBudget is -1");
    assertRefused(type, () -> builder().pinnedReserve(-1), "pinnedReserve is -1");
    assertRefused(type, () -> builder().managedBudget(-1), "managedBudget is -1");
    assertRefused(type, () -> builder().deviceBudget(-1), "deviceBudget is -1");
  }
}
