package dev.unibuf;

import dev.unibuf.internal.waiting.Waiter;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How to allocate. Options are immutable, so keep one in a constant.
 *
 * <pre>{@code
 * gpu.allocateMapped(bytes, AllocationOptions.labelled("batch").withoutZeroing());
 * }</pre>
 */
public final class AllocationOptions {
  private static final AllocationOptions DEFAULTS = new AllocationOptions(null, true, false, 0);

  final @Nullable String label;
  final boolean zeroed;
  final boolean writeCombined;
  final long waitNanos;

  private AllocationOptions(
      @Nullable String label, boolean zeroed, boolean writeCombined, long waitNanos) {
    this.label = label;
    this.zeroed = zeroed;
    this.writeCombined = writeCombined;
    this.waitNanos = waitNanos;
  }

  /** Returns the defaults: no label, zeroed, cacheable, and no wait for budget. */
  public static AllocationOptions defaults() {
    return DEFAULTS;
  }

  /** Returns the defaults with a label. */
  public static AllocationOptions labelled(String label) {
    return DEFAULTS.withLabel(label);
  }

  /** Names the memory in exceptions, leak reports and {@link Gpu#describe()}. */
  public AllocationOptions withLabel(String label) {
    Objects.requireNonNull(label, "label");
    return new AllocationOptions(label, zeroed, writeCombined, waitNanos);
  }

  /** Skips the zeroing, so the memory may hold what this {@code Gpu} last kept there. */
  public AllocationOptions withoutZeroing() {
    return new AllocationOptions(label, false, writeCombined, waitNanos);
  }

  /**
   * Makes mapped memory write-combined: on some machines faster for the GPU to read, and always
   * very slow for the host to read. Other kinds of memory refuse this option.
   */
  public AllocationOptions writeCombined() {
    return new AllocationOptions(label, zeroed, true, waitNanos);
  }

  /**
   * Waits this long for a spent budget to have room, instead of failing at once. Those who wait are
   * served in order.
   */
  public AllocationOptions waitingUpTo(Duration timeout) {
    return new AllocationOptions(label, zeroed, writeCombined, Waiter.nanos(timeout));
  }

  /** Returns options for memory that is not mapped, or refuses them. */
  static AllocationOptions cacheable(AllocationOptions options) {
    if (Objects.requireNonNull(options, "options").writeCombined) {
      throw new IllegalArgumentException(
          "only mapped memory can be write-combined: drop writeCombined(), or use allocateMapped.");
    }
    return options;
  }

  @Override
  public String toString() {
    return "AllocationOptions[label=%s, zeroed=%s, writeCombined=%s, wait=%s]"
        .formatted(label, zeroed, writeCombined, Duration.ofNanos(waitNanos));
  }
}
