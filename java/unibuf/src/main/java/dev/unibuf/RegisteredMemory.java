package dev.unibuf;

import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.ledger.Entry;
import dev.unibuf.internal.ledger.EntryKind;
import dev.unibuf.internal.ledger.OpenGpu;
import dev.unibuf.internal.ledger.StandInThreads;
import dev.unibuf.internal.platform.ForeignApi;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The user's own direct buffer or mapped file, pinned so that the GPU uses it as {@link
 * MappedMemory}. See {@link Gpu#register(ByteBuffer)}.
 *
 * <p><b>unibuf cannot revoke the user's own buffer.</b> Only access through this object is guarded.
 * The registration keeps the buffer reachable, and ends some time after it is closed and its work
 * is done: {@link Gpu#trim()} and {@link Gpu#close()} wait for that. Until then, do not free the
 * buffer or shorten its file. An arena may be closed as soon as {@link #close()} has returned and
 * the views are closed.
 */
public final class RegisteredMemory extends HostAllocationSpan implements HostMemory {
  private final boolean inCloseableArena;
  private final long address;

  /** Until some close has waited for all that it must, every close waits, on whatever thread. */
  private volatile boolean hasWaited;

  private RegisteredMemory(Entry entry, boolean inCloseableArena) {
    super(entry);
    this.inCloseableArena = inCloseableArena;
    this.address = inCloseableArena ? entry.hostAddress() : 0;
  }

  static RegisteredMemory register(OpenGpu gpu, ByteBuffer buffer, @Nullable String label) {
    if (!Objects.requireNonNull(buffer, "buffer").isDirect()) {
      throw new IllegalArgumentException(
          "cannot register a buffer that is not direct, as the garbage collector moves it: use"
              + " ByteBuffer.allocateDirect, or stream.upload and download.");
    }
    ByteBuffer part = buffer.slice();
    if (!part.hasRemaining()) {
      throw new IllegalArgumentException(
          "cannot register 0 bytes: the buffer's position and limit are both "
              + buffer.limit()
              + ".");
    }
    return register(gpu, buffer, part, part.capacity(), label);
  }

  /** Registers {@code bytes} from the start of {@code part}. {@code owner} keeps them all alive. */
  static RegisteredMemory register(
      OpenGpu gpu, ByteBuffer owner, ByteBuffer part, long bytes, @Nullable String label) {
    // JNI gives the address of a revoked or freed buffer too. Only the buffer itself can tell.
    byte unused = part.get(0);
    boolean readOnly = part.isReadOnly();
    boolean inCloseableArena = ForeignApi.isInCloseableArena(part);
    long handle =
        gpu.pinnedBudget.take(
            0,
            retryWhenFull ->
                Native.register(gpu.handle(), owner, part, bytes, readOnly, retryWhenFull, label));
    Entry entry = Entry.own(gpu, handle, bytes, EntryKind.REGISTERED, label);
    entry.readOnly = readOnly;
    return new RegisteredMemory(entry, inCloseableArena);
  }

  /**
   * Closes the registration as {@link Memory#close()} says, with one exception. If the memory is a
   * confined or shared arena's, this waits for its loans and its GPU work, even if interrupted, so
   * that the arena can be closed next. It does not wait for views, for work that a semaphore or one
   * of the simulator's pauses holds, or for any loan if it is called inside one: keep the arena
   * open until those are done.
   */
  @Override
  public void close() {
    if (!inCloseableArena || hasWaited) {
      entry.close();
      return;
    }
    StandInThreads.checkNotInside();
    boolean isBorrower = Loan.isInside();
    long work = entry.close(ticket -> Native.closeBeforeFree(entry.handle, address, isBorrower));
    if (work != 0) {
      await(work);
      await(Native.freesUnlessBusy(entry.gpu.uncheckedHandle()));
    }
    if (!isBorrower) {
      hasWaited = true;
    }
  }

  private void await(long wait) {
    if (wait != 0) {
      entry.gpu.awaitUninterruptibly(wait);
    }
  }

  /**
   * Returns whether the buffer was read-only. Then writing views and GPU work that writes throw
   * {@link IllegalArgumentException}, and {@link #asByteBuffer()} gives a read-only buffer.
   */
  public boolean isReadOnly() {
    return entry.readOnly;
  }
}
