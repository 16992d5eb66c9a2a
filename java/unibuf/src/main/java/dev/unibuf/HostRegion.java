package dev.unibuf;

import dev.unibuf.internal.bridge.Codes.Access;
import dev.unibuf.internal.bridge.Codes.ArrayElement;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;

/**
 * A region that the host can reach, through direct buffers in native byte order over the memory
 * itself.
 *
 * <p>Prefer the guarded views: {@link #read()} and {@link #write()}. They cost a few hundred
 * nanoseconds, and conflicting GPU work is refused while they are open.
 *
 * <pre>{@code
 * try (HostView view = memory.write()) {
 *   view.floats().put(values);
 * }
 * }</pre>
 *
 * <p>Every way in waits for the conflicting GPU work that is already queued, and for no other. On a
 * limited card that includes the work named at {@link Attach}. Every way in throws {@link
 * AccessConflictException} at once if it conflicts with an open view, and {@link
 * UnsupportedFeatureException} if the region is too large for one buffer (2 GiB): slice it.
 */
public interface HostRegion extends Region {
  @Override
  HostRegion slice(long offset, long bytes);

  /**
   * Waits for conflicting GPU work, and returns a buffer that any thread may use until the next
   * attach, GPU use, view or close that touches its range revokes it. From then on it, and every
   * buffer derived from it, throws {@link IllegalStateException}, and {@link #lastRevocation()}
   * tells why. If that happens during the wait, the buffer is returned revoked.
   *
   * <p>The buffer counts as writing, but such buffers never conflict with each other. Each has its
   * own position. Revoking one stops every thread of the JVM for some microseconds, so keep this
   * out of hot loops.
   */
  ByteBuffer asByteBuffer();

  /** Waits for GPU work that writes these bytes, and opens a read-only view for this thread. */
  HostView read();

  /**
   * Like {@link #read()}, with a limit on the wait.
   *
   * @throws AccessConflictException if the work outlasts {@code timeout}
   */
  HostView read(Duration timeout);

  /** Waits for GPU work on these bytes, and opens a view for this thread to read and write. */
  HostView write();

  /**
   * Like {@link #write()}, with a limit on the wait.
   *
   * @throws AccessConflictException if the work outlasts {@code timeout}
   */
  HostView write(Duration timeout);

  /**
   * Like {@link #write()}, for a view in which every byte will be written, and none read before
   * that. {@link MirroredMemory} then fetches nothing from the card, and bytes that are left
   * unwritten may hold anything. For other memory this is {@link #write()}.
   */
  default HostView overwrite() {
    return write();
  }

  /**
   * Like {@link #read()}, but any thread may use the view and close it. Closing it costs as much as
   * revoking a buffer.
   */
  HostView readShared();

  /** Like {@link #readShared()}, with a limit on the wait as in {@link #read(Duration)}. */
  HostView readShared(Duration timeout);

  /**
   * Like {@link #write()}, but any thread may use the view and close it, as parallel fills and
   * asynchronous channels need. Closing it costs as much as revoking a buffer.
   */
  HostView writeShared();

  /** Like {@link #writeShared()}, with a limit on the wait as in {@link #write(Duration)}. */
  HostView writeShared(Duration timeout);

  /**
   * Like {@link #read()}, but empty where that would wait. Nothing has then changed, except that
   * the copy which {@link MirroredMemory} may need has begun, so that a later try succeeds. On a
   * limited card that copy is judged as work.
   */
  Optional<HostView> tryRead();

  /** Like {@link #tryRead()}, for {@link #write()}. */
  Optional<HostView> tryWrite();

  /** Like {@link #whenReadable(Executor)}, on {@link ForkJoinPool#commonPool()}. */
  CompletableFuture<Void> whenReadable();

  /**
   * Returns a future that {@code executor} completes when the work that {@link #read()} would wait
   * for now is done, or fails with {@link DeviceLostException}. It claims nothing, so later work
   * can still come before a read. It starts the copy that {@link MirroredMemory} may need, and
   * waits for that too, unless a loan, a transfer in pieces or a limited card is in the way.
   */
  CompletableFuture<Void> whenReadable(Executor executor);

  /**
   * Returns the first 512 bytes in hexadecimal, or says why not: the GPU holds them or has their
   * only fresh copy, or the memory is closed. It is for debuggers, and so never waits, throws or
   * revokes, and ignores open views.
   */
  String hexDump();

  /**
   * Tells what last revoked a buffer from {@link #asByteBuffer()} that overlapped this region. The
   * JDK's exception says only that the buffer is closed. It answers after the memory is closed too,
   * and remembers an allocation's last 16 revocations.
   */
  Optional<String> lastRevocation();

  /** Reads one {@code byte} at a byte offset, as a {@link #read()} of just those bytes would. */
  byte getByte(long offset);

  /** Writes one {@code byte} at a byte offset, as a {@link #write()} of just those bytes would. */
  void setByte(long offset, byte value);

  /** Reads one {@code short} at a byte offset, as a {@link #read()} of just those bytes would. */
  short getShort(long offset);

  /** Writes one {@code short} at a byte offset, as a {@link #write()} of just those bytes would. */
  void setShort(long offset, short value);

  /** Reads one {@code char} at a byte offset, as a {@link #read()} of just those bytes would. */
  char getChar(long offset);

  /** Writes one {@code char} at a byte offset, as a {@link #write()} of just those bytes would. */
  void setChar(long offset, char value);

  /** Reads one {@code int} at a byte offset, as a {@link #read()} of just those bytes would. */
  int getInt(long offset);

  /** Writes one {@code int} at a byte offset, as a {@link #write()} of just those bytes would. */
  void setInt(long offset, int value);

  /** Reads one {@code long} at a byte offset, as a {@link #read()} of just those bytes would. */
  long getLong(long offset);

  /** Writes one {@code long} at a byte offset, as a {@link #write()} of just those bytes would. */
  void setLong(long offset, long value);

  /** Reads one {@code float} at a byte offset, as a {@link #read()} of just those bytes would. */
  float getFloat(long offset);

  /** Writes one {@code float} at a byte offset, as a {@link #write()} of just those bytes would. */
  void setFloat(long offset, float value);

  /** Reads one {@code double} at a byte offset, as a {@link #read()} of just those bytes would. */
  double getDouble(long offset);

  /**
   * Writes one {@code double} at a byte offset, as a {@link #write()} of just those bytes would.
   */
  void setDouble(long offset, double value);

  /**
   * Fills {@code values} from a byte offset on, as a {@link #read()} of just those bytes would. For
   * up to 8 KiB it is quicker than that view, and makes no garbage.
   *
   * @throws IndexOutOfBoundsException if those bytes do not all lie in this region
   */
  default void get(long offset, byte[] values) {
    Values.copy(this, offset, Access.READ, values, ArrayElement.BYTE, values.length);
  }

  /**
   * Writes all of {@code values} from a byte offset on, as a {@link #write()} of just those bytes
   * would. For up to 8 KiB it is quicker than that view, makes no garbage, and lets threads write
   * their own parts of one allocation side by side.
   *
   * @throws IndexOutOfBoundsException if those bytes do not all lie in this region
   */
  default void put(long offset, byte[] values) {
    Values.copy(this, offset, Access.WRITE, values, ArrayElement.BYTE, values.length);
  }

  /** Like {@link #get(long, byte[])}. The offset is still in bytes. */
  default void get(long offset, short[] values) {
    Values.copy(this, offset, Access.READ, values, ArrayElement.SHORT, values.length);
  }

  /** Like {@link #put(long, byte[])}. The offset is still in bytes. */
  default void put(long offset, short[] values) {
    Values.copy(this, offset, Access.WRITE, values, ArrayElement.SHORT, values.length);
  }

  /** Like {@link #get(long, byte[])}. The offset is still in bytes. */
  default void get(long offset, int[] values) {
    Values.copy(this, offset, Access.READ, values, ArrayElement.INT, values.length);
  }

  /** Like {@link #put(long, byte[])}. The offset is still in bytes. */
  default void put(long offset, int[] values) {
    Values.copy(this, offset, Access.WRITE, values, ArrayElement.INT, values.length);
  }

  /** Like {@link #get(long, byte[])}. The offset is still in bytes. */
  default void get(long offset, long[] values) {
    Values.copy(this, offset, Access.READ, values, ArrayElement.LONG, values.length);
  }

  /** Like {@link #put(long, byte[])}. The offset is still in bytes. */
  default void put(long offset, long[] values) {
    Values.copy(this, offset, Access.WRITE, values, ArrayElement.LONG, values.length);
  }

  /** Like {@link #get(long, byte[])}. The offset is still in bytes. */
  default void get(long offset, float[] values) {
    Values.copy(this, offset, Access.READ, values, ArrayElement.FLOAT, values.length);
  }

  /** Like {@link #put(long, byte[])}. The offset is still in bytes. */
  default void put(long offset, float[] values) {
    Values.copy(this, offset, Access.WRITE, values, ArrayElement.FLOAT, values.length);
  }

  /** Like {@link #get(long, byte[])}. The offset is still in bytes. */
  default void get(long offset, double[] values) {
    Values.copy(this, offset, Access.READ, values, ArrayElement.DOUBLE, values.length);
  }

  /** Like {@link #put(long, byte[])}. The offset is still in bytes. */
  default void put(long offset, double[] values) {
    Values.copy(this, offset, Access.WRITE, values, ArrayElement.DOUBLE, values.length);
  }
}
