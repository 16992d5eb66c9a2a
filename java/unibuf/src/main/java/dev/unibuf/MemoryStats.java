package dev.unibuf;

import java.util.Arrays;

/** A snapshot of a {@link Gpu}'s three budgets. */
public final class MemoryStats {
  private static final int FIELDS = 6;

  private final long[] words;

  /** Reads what {@link Native#stats} returns. */
  MemoryStats(long[] words) {
    this.words = words;
  }

  /** Returns the use of pinned host memory: mapped, registered and staging. */
  public Usage pinned() {
    return usage(0);
  }

  /** Returns the use of managed memory. */
  public Usage managed() {
    return usage(1);
  }

  /** Returns the use of device memory. */
  public Usage device() {
    return usage(2);
  }

  private Usage usage(int budget) {
    return new Usage(Arrays.copyOfRange(words, budget * FIELDS, (budget + 1) * FIELDS));
  }

  @Override
  public String toString() {
    return "pinned: " + pinned() + "; managed: " + managed() + "; device: " + device();
  }

  /** The use of one budget. */
  public static final class Usage {
    private final long[] words;

    private Usage(long[] words) {
      this.words = words;
    }

    /** Returns how many allocations are open, or closed with a view still open. */
    public long allocations() {
      return words[0];
    }

    /** Returns what those allocations asked for. */
    public long requestedBytes() {
      return words[1];
    }

    /**
     * Returns what is held from the driver, which is what the budget caps: allocations rounded up,
     * closed ones with work in flight, and the cache.
     */
    public long reservedBytes() {
      return words[2];
    }

    /** Returns the size of the pool's idle blocks, which {@link Gpu#trim()} gives back. */
    public long cachedBytes() {
      return words[3];
    }

    /** Returns the most that was ever reserved. */
    public long peakBytes() {
      return words[4];
    }

    /** Returns the most that may be reserved. */
    public long budgetBytes() {
      return words[5];
    }

    @Override
    public String toString() {
      return "%d allocation(s), %s requested, %s reserved, %s cached, peak %s, budget %s"
          .formatted(
              allocations(),
              Sizes.format(requestedBytes()),
              Sizes.format(reservedBytes()),
              Sizes.format(cachedBytes()),
              Sizes.format(peakBytes()),
              Sizes.format(budgetBytes()));
    }
  }
}
