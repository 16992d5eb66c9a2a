package dev.unibuf;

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
 * buffer, close its arena or shorten its file.
 */
public final class RegisteredMemory extends HostAllocationSpan implements HostMemory {
  private RegisteredMemory(Allocation allocation) {
    super(allocation);
  }

  static RegisteredMemory register(Gpu gpu, ByteBuffer buffer, @Nullable String label) {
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
    return register(gpu, part, part.capacity(), label);
  }

  /** Registers {@code bytes} from the start of {@code part}, which keeps all of them alive. */
  static RegisteredMemory register(Gpu gpu, ByteBuffer part, long bytes, @Nullable String label) {
    // JNI gives the address of a revoked or freed buffer too. Only the buffer itself can tell.
    byte unused = part.get(0);
    boolean readOnly = part.isReadOnly();
    long handle =
        gpu.pinnedBudget.take(
            0, patient -> Native.register(gpu.handle(), part, bytes, readOnly, patient, label));
    Allocation allocation = Allocation.own(gpu, handle, bytes, Kind.REGISTERED, label);
    allocation.readOnly = readOnly;
    return new RegisteredMemory(allocation);
  }

  /**
   * Returns whether the buffer was read-only. Then writing views and GPU work that writes throw
   * {@link IllegalArgumentException}, and {@link #asByteBuffer()} gives a read-only buffer.
   */
  public boolean isReadOnly() {
    return allocation.readOnly;
  }
}
