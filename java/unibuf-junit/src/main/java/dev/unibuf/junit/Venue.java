package dev.unibuf.junit;

import dev.unibuf.Backend;
import dev.unibuf.Gpu;
import dev.unibuf.SimulatedCard;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Assumptions;

/** Where one run of a test takes place. */
enum Venue {
  CONFIGURED("on the GPU or the simulator"),
  FULL_CARD("on a simulated full card"),
  LIMITED_CARD("on a simulated limited card"),
  CUDA("on CUDA");

  /** Never closed, as making the CUDA context anew would cost each test a third of a second. */
  private static @Nullable Gpu anchor;

  final String displayName;

  Venue(String displayName) {
    this.displayName = displayName;
  }

  Gpu open() {
    Gpu.Builder builder = Gpu.builder();
    switch (this) {
      case FULL_CARD -> builder.backend(Backend.SIMULATOR).simulatedCard(SimulatedCard.full());
      case LIMITED_CARD ->
          builder.backend(Backend.SIMULATOR).simulatedCard(SimulatedCard.limited());
      case CUDA -> builder.backend(Backend.AUTO);
      case CONFIGURED -> {
        if (!isBackendSet()) {
          builder.backend(Backend.AUTO);
        }
      }
    }
    Gpu gpu = builder.open();
    if (gpu.backend() == Backend.CUDA) {
      keepContext(gpu);
    } else if (this == CUDA) {
      gpu.close();
      Assumptions.abort("this test needs CUDA. " + Gpu.unavailableReason().orElse(""));
    }
    return gpu;
  }

  private static boolean isBackendSet() {
    return Stream.of(System.getProperty("unibuf.backend"), System.getenv("UNIBUF_BACKEND"))
        .anyMatch(value -> value != null && !value.isBlank());
  }

  private static synchronized void keepContext(Gpu gpu) {
    if (anchor == null) {
      anchor = Gpu.builder().sameCardAs(gpu).open();
    }
  }
}
