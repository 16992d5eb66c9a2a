package dev.unibuf;

import java.lang.System.Logger.Level;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Opens a {@code Gpu} from a builder's choices, then the settings, then the defaults. */
final class Opening {
  private static final long DEFAULT_BUDGET = -1;
  private static final AtomicBoolean FALLBACK_LOGGED = new AtomicBoolean();

  @Nullable Backend backend;
  @Nullable Integer device;
  @Nullable Long pinnedBudget;
  @Nullable Long managedBudget;
  @Nullable Long deviceBudget;
  @Nullable Boolean oversubscription;
  @Nullable SimulatedCard simulatedCard;
  @Nullable Gpu neighbour;

  static Optional<Backend> configuredBackend() {
    return Setting.BACKEND.choice(
        List.of(Backend.values()), choice -> choice.name().toLowerCase(Locale.ROOT));
  }

  Gpu open() {
    StandInRunner.checkNotInside();
    Setting.checkNames();
    Backend wanted = chosen(backend, configuredBackend(), Backend.CUDA);
    int index = chosen(device, Setting.DEVICE.index(), 0);
    List<SimulatedCard> cards = List.of(SimulatedCard.full(), SimulatedCard.limited());
    SimulatedCard card =
        chosen(simulatedCard, Setting.SIMULATOR_CARD.choice(cards, String::valueOf), cards.get(0));
    long[] budgets = {
      chosen(pinnedBudget, Setting.BUDGET_PINNED.size(), DEFAULT_BUDGET),
      chosen(managedBudget, Setting.BUDGET_MANAGED.size(), DEFAULT_BUDGET),
      chosen(deviceBudget, Setting.BUDGET_DEVICE.size(), DEFAULT_BUDGET),
      chosen(oversubscription, Setting.OVERSUBSCRIPTION.flag(), false) ? 1 : 0
    };
    boolean traces = Setting.TRACE.flag().orElse(false);
    boolean mayFallBack = !Setting.REQUIRE_CUDA.flag().orElse(false);
    ForeignApi.require();
    NativeLibrary.load();

    if (neighbour != null) {
      try {
        return Gpu.own(Native.openBeside(neighbour.handle(), budgets), neighbour.backend(), traces);
      } finally {
        Reference.reachabilityFence(neighbour);
      }
    }
    if (wanted == Backend.SIMULATOR || (wanted == Backend.AUTO && mayFallBack && isCudaAbsent())) {
      return Gpu.own(Native.openSimulator(card.words(), index, budgets), Backend.SIMULATOR, traces);
    }
    return Gpu.own(Native.openCuda(index, budgets), Backend.CUDA, traces);
  }

  private static <T> T chosen(@Nullable T explicit, Optional<T> setting, T otherwise) {
    return explicit != null ? explicit : setting.orElse(otherwise);
  }

  private static boolean isCudaAbsent() {
    String reason = Native.whyCudaIsAbsent();
    if (reason != null) {
      Level level = FALLBACK_LOGGED.getAndSet(true) ? Level.DEBUG : Level.WARNING;
      Log.LOGGER.log(level, "Backend.AUTO takes the simulator, not a GPU: " + reason);
    }
    return reason != null;
  }
}
