package dev.unibuf;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Names a semaphore for {@link Gpu#importSemaphore}. It is immutable and owns nothing: the
 * descriptor or handle stays the caller's, to close at any time after the import, whether that
 * worked or not.
 *
 * <p>The Windows handles have never run on real hardware.
 */
public final class SemaphoreHandle {
  /** In the bridge's order. */
  private enum Source {
    BINARY,
    TIMELINE,
    D3D11_FENCE,
    D3D12_FENCE,
    KEYED_MUTEX
  }

  private final SystemHandle handle;
  private final Source source;
  private final long timeoutMillis;

  private SemaphoreHandle(SystemHandle handle, Source source, long timeoutMillis) {
    this.handle = handle;
    this.source = source;
    this.timeoutMillis = timeoutMillis;
  }

  /** Names Vulkan's binary semaphore by an opaque descriptor. */
  public static SemaphoreHandle binary(Descriptor descriptor) {
    return new SemaphoreHandle(new SystemHandle(descriptor), Source.BINARY, 0);
  }

  /** Like {@link #binary(Descriptor)}, for a descriptor that other code owns. */
  public static SemaphoreHandle binaryDescriptor(int number) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.NUMBER, number), Source.BINARY, 0);
  }

  /** Names Vulkan's timeline semaphore by an opaque descriptor. */
  public static SemaphoreHandle timeline(Descriptor descriptor) {
    return new SemaphoreHandle(new SystemHandle(descriptor), Source.TIMELINE, 0);
  }

  /** Like {@link #timeline(Descriptor)}, for a descriptor that other code owns. */
  public static SemaphoreHandle timelineDescriptor(int number) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.NUMBER, number), Source.TIMELINE, 0);
  }

  /** Names Vulkan's binary semaphore by an opaque NT handle. */
  @Experimental
  public static SemaphoreHandle binaryWin32(long handle) {
    return new SemaphoreHandle(new SystemHandle(SystemHandle.Type.NT, handle), Source.BINARY, 0);
  }

  /** Names Vulkan's binary semaphore by an opaque global share handle. */
  @Experimental
  public static SemaphoreHandle binaryWin32Kmt(long handle) {
    return new SemaphoreHandle(new SystemHandle(SystemHandle.Type.KMT, handle), Source.BINARY, 0);
  }

  /** Names Vulkan's timeline semaphore by an opaque NT handle. */
  @Experimental
  public static SemaphoreHandle timelineWin32(long handle) {
    return new SemaphoreHandle(new SystemHandle(SystemHandle.Type.NT, handle), Source.TIMELINE, 0);
  }

  /** Names a fence by the handle from {@code ID3D11Fence::CreateSharedHandle}. */
  @Experimental
  public static SemaphoreHandle d3d11Fence(long handle) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), Source.D3D11_FENCE, 0);
  }

  /** Names a fence by the handle from {@code ID3D12Device::CreateSharedHandle}. */
  @Experimental
  public static SemaphoreHandle d3d12Fence(long handle) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), Source.D3D12_FENCE, 0);
  }

  /**
   * Names a Direct3D 11 resource's keyed mutex by the handle from {@code
   * IDXGIResource1::CreateSharedHandle}. The GPU waits up to {@code timeout} to acquire it.
   */
  @Experimental
  public static SemaphoreHandle keyedMutex(long handle, Duration timeout) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), Source.KEYED_MUTEX, millis(timeout));
  }

  /** Like {@link #keyedMutex}, by the handle from {@code IDXGIResource::GetSharedHandle}. */
  @Experimental
  public static SemaphoreHandle keyedMutexKmt(long handle, Duration timeout) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.KMT, handle), Source.KEYED_MUTEX, millis(timeout));
  }

  private static long millis(Duration timeout) {
    return TimeUnit.NANOSECONDS.toMillis(Waiter.nanos(timeout));
  }

  long[] words() {
    return handle.words("importSemaphore", timeoutMillis, Native.code(source, "source"));
  }

  @Override
  public String toString() {
    return "SemaphoreHandle[%s, %s]".formatted(handle, source);
  }
}
