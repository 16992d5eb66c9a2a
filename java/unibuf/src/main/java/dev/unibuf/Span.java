package dev.unibuf;

import dev.unibuf.internal.ledger.Entry;
import dev.unibuf.internal.ledger.Range;
import dev.unibuf.internal.platform.FlightEvents;
import java.util.Objects;

/**
 * A range of one allocation: what every {@link Region} is. It is public only because the compiler
 * infers it for a mix of regions. Name {@link Region} instead.
 *
 * @hidden
 */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know that a type can be hidden.
public class Span implements Region {
  final Entry entry;
  final long offset;
  final long size;

  Span(Entry entry, long offset, long size) {
    this.entry = entry;
    this.offset = offset;
    this.size = size;
  }

  /** Returns the bytes behind the argument called {@code name}. */
  static Range rangeOf(Region region, String name) {
    if (Objects.requireNonNull(region, name) instanceof Span span) {
      return span.range();
    }
    throw new IllegalArgumentException(
        "%s is a %s, which is not unibuf's: pass memory from a Gpu, or a slice of it."
            .formatted(name, region.getClass().getName()));
  }

  final Range range() {
    return new Range(entry, offset, size);
  }

  @Override
  public long byteSize() {
    return size;
  }

  @Override
  public Region slice(long offset, long bytes) {
    return new Span(entry, startOf(offset, bytes), bytes);
  }

  /** Checks a part of this span, and returns where it starts in the allocation. */
  final long startOf(long offset, long bytes) {
    entry.checkOpen("this call");
    if (offset < 0 || bytes < 0 || bytes > size - offset) {
      throw FlightEvents.refused(
          new IndexOutOfBoundsException(
              "%d bytes at offset %d do not lie within %s: offset and end must be from 0 to %d."
                  .formatted(bytes, offset, this, size)));
    }
    return this.offset + offset;
  }

  @Override
  public String toString() {
    return range().toString();
  }
}
