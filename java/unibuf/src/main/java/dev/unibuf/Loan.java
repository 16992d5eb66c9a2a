package dev.unibuf;

import java.lang.ref.Reference;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * A stream's handle and some regions' addresses, for another CUDA library. See {@link
 * GpuStream#lend}. It answers only until that call returns, and the numbers must not be kept.
 */
public final class Loan {
  private static final ThreadLocal<Loan> INNERMOST = new ThreadLocal<>();

  private final List<Use> uses;

  /** Each use's address, and then the stream's handle. */
  private final long[] terms;

  private volatile boolean ended;

  private Loan(List<Use> uses, long[] terms) {
    this.uses = uses;
    this.terms = terms;
  }

  static void lend(GpuStream stream, List<Use> given, Consumer<? super Loan> borrower) {
    Objects.requireNonNull(borrower, "borrower");
    List<Use> uses = List.copyOf(given);
    Operation lend = new Operation(stream, "lend").word(uses.size());
    uses.forEach(lend::use);
    long handle = lend.run(Native::lend);
    try {
      new Loan(uses, Native.termsOf(handle)).runWithin(borrower);
    } finally {
      for (long memory : Native.endLoan(handle)) {
        Claims.revert(memory);
      }
      Reference.reachabilityFence(lend);
    }
  }

  private void runWithin(Consumer<? super Loan> borrower) {
    Loan outer = INNERMOST.get();
    INNERMOST.set(this);
    try {
      borrower.accept(this);
    } finally {
      ended = true;
      if (outer == null) {
        INNERMOST.remove();
      } else {
        INNERMOST.set(outer);
      }
    }
  }

  /** Refuses a close that might wait for this thread's own loan to end. */
  static void checkNotInside(Object closing) {
    if (INNERMOST.get() != null) {
      throw new IllegalStateException(
          "cannot close " + closing + " from inside lend: close it after that call returns.");
    }
  }

  /**
   * Returns the {@code CUstream}, which is also a {@code cudaStream_t}. Queue all work on the lent
   * regions on this stream.
   */
  public long streamHandle() {
    checkOpen();
    return terms[uses.size()];
  }

  /**
   * Returns the device address of a lent region, or of a slice of one.
   *
   * @throws IllegalArgumentException if the region was not lent
   */
  @SuppressWarnings("ReferenceEquality")
  public long address(Region region) {
    checkOpen();
    Span wanted = Span.of(region, "region");
    for (int i = 0; i < uses.size(); i++) {
      Span lent = uses.get(i).span;
      long into = wanted.offset - lent.offset;
      if (wanted.allocation == lent.allocation && into >= 0 && into + wanted.size <= lent.size) {
        return terms[i] + into;
      }
    }
    throw new IllegalArgumentException(
        "%s is not part of this loan, %s: name it in the call to lend.".formatted(wanted, uses));
  }

  private void checkOpen() {
    if (ended) {
      throw new IllegalStateException("this loan has ended: use it only inside the call to lend.");
    }
  }
}
