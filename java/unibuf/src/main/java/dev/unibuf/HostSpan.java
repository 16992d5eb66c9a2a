package dev.unibuf;

import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.ledger.Entry;
import dev.unibuf.internal.ledger.HostAccess;
import dev.unibuf.internal.ledger.Range;
import dev.unibuf.internal.platform.Scope;
import dev.unibuf.internal.waiting.Completions;
import dev.unibuf.internal.waiting.Waiter;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;

/**
 * A span that the host can reach. It is public only because the compiler infers it for a mix of
 * regions. Name {@link HostRegion} instead.
 *
 * @hidden
 */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know that a type can be hidden.
public class HostSpan extends Span implements HostRegion {
  HostSpan(Entry entry, long offset, long size) {
    super(entry, offset, size);
  }

  @Override
  public HostRegion slice(long offset, long bytes) {
    return new HostSpan(entry, startOf(offset, bytes), bytes);
  }

  @Override
  public ByteBuffer asByteBuffer() {
    return entry.buffers().open(rangeForOneBuffer(HostAccess.BUFFER));
  }

  @Override
  public HostView read() {
    return open(HostAccess.READ, Waiter.FOREVER);
  }

  @Override
  public HostView read(Duration timeout) {
    return open(HostAccess.READ, Waiter.nanos(timeout));
  }

  @Override
  public HostView write() {
    return open(HostAccess.WRITE, Waiter.FOREVER);
  }

  @Override
  public HostView write(Duration timeout) {
    return open(HostAccess.WRITE, Waiter.nanos(timeout));
  }

  @Override
  public HostView overwrite() {
    return open(HostAccess.OVERWRITE, Waiter.FOREVER);
  }

  @Override
  public HostView readShared() {
    return open(HostAccess.READ_SHARED, Waiter.FOREVER);
  }

  @Override
  public HostView readShared(Duration timeout) {
    return open(HostAccess.READ_SHARED, Waiter.nanos(timeout));
  }

  @Override
  public HostView writeShared() {
    return open(HostAccess.WRITE_SHARED, Waiter.FOREVER);
  }

  @Override
  public HostView writeShared(Duration timeout) {
    return open(HostAccess.WRITE_SHARED, Waiter.nanos(timeout));
  }

  @Override
  public Optional<HostView> tryRead() {
    return tryOpen(HostAccess.TRY_READ);
  }

  @Override
  public Optional<HostView> tryWrite() {
    return tryOpen(HostAccess.TRY_WRITE);
  }

  @Override
  public CompletableFuture<Void> whenReadable() {
    return whenReadable(ForkJoinPool.commonPool());
  }

  @Override
  public CompletableFuture<Void> whenReadable(Executor executor) {
    entry.gpu.movements.report();
    try {
      return Completions.of(
          () -> Native.writersOf(entry.handleFor("whenReadable"), offset, size), executor);
    } finally {
      entry.gpu.movements.report();
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public String hexDump() {
    return HexDump.of(range());
  }

  @Override
  public Optional<String> lastRevocation() {
    return entry.buffers().lastRevocation(offset, size);
  }

  @Override
  public byte getByte(long offset) {
    return (byte) Values.get(this, offset, Byte.BYTES);
  }

  @Override
  public void setByte(long offset, byte value) {
    Values.set(this, offset, Byte.BYTES, value);
  }

  @Override
  public short getShort(long offset) {
    return (short) Values.get(this, offset, Short.BYTES);
  }

  @Override
  public void setShort(long offset, short value) {
    Values.set(this, offset, Short.BYTES, value);
  }

  @Override
  public char getChar(long offset) {
    return (char) Values.get(this, offset, Character.BYTES);
  }

  @Override
  public void setChar(long offset, char value) {
    Values.set(this, offset, Character.BYTES, value);
  }

  @Override
  public int getInt(long offset) {
    return (int) Values.get(this, offset, Integer.BYTES);
  }

  @Override
  public void setInt(long offset, int value) {
    Values.set(this, offset, Integer.BYTES, value);
  }

  @Override
  public long getLong(long offset) {
    return Values.get(this, offset, Long.BYTES);
  }

  @Override
  public void setLong(long offset, long value) {
    Values.set(this, offset, Long.BYTES, value);
  }

  @Override
  public float getFloat(long offset) {
    return Float.intBitsToFloat((int) Values.get(this, offset, Float.BYTES));
  }

  @Override
  public void setFloat(long offset, float value) {
    Values.set(this, offset, Float.BYTES, Float.floatToRawIntBits(value));
  }

  @Override
  public double getDouble(long offset) {
    return Double.longBitsToDouble(Values.get(this, offset, Double.BYTES));
  }

  @Override
  public void setDouble(long offset, double value) {
    Values.set(this, offset, Double.BYTES, Double.doubleToRawLongBits(value));
  }

  private HostView open(HostAccess access, long timeoutNanos) {
    return HostView.open(rangeForOneBuffer(access), access, timeoutNanos);
  }

  private Optional<HostView> tryOpen(HostAccess access) {
    return HostView.tryOpen(rangeForOneBuffer(access), access);
  }

  /** Refuses a span that no buffer can cover. */
  private Range rangeForOneBuffer(HostAccess access) {
    if (size > Scope.LARGEST_BUFFER) {
      throw new UnsupportedFeatureException(
          ("%s cannot cover all %d bytes of %s: a ByteBuffer holds just under 2 GiB (%d bytes)."
                  + " Take a slice(offset, bytes) first.")
              .formatted(access.call, size, this, Scope.LARGEST_BUFFER));
    }
    return range();
  }
}
