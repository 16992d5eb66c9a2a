package dev.unibuf;

import dev.unibuf.internal.bridge.Codes.SemaphoreKind;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.ledger.OpenGpu;
import dev.unibuf.internal.waiting.Waiter;
import java.lang.ref.Reference;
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
  private final SystemHandle handle;
  private final SemaphoreKind source;
  private final long timeoutMillis;

  private SemaphoreHandle(SystemHandle handle, SemaphoreKind source, long timeoutMillis) {
    this.handle = handle;
    this.source = source;
    this.timeoutMillis = timeoutMillis;
  }

  /** Names Vulkan's binary semaphore by an opaque descriptor. */
  public static SemaphoreHandle binary(Descriptor descriptor) {
    return new SemaphoreHandle(new SystemHandle(descriptor), SemaphoreKind.BINARY, 0);
  }

  /** Like {@link #binary(Descriptor)}, for a descriptor that other code owns. */
  public static SemaphoreHandle binaryDescriptor(int number) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.BORROWED, number), SemaphoreKind.BINARY, 0);
  }

  /** Names Vulkan's timeline semaphore by an opaque descriptor. */
  public static SemaphoreHandle timeline(Descriptor descriptor) {
    return new SemaphoreHandle(new SystemHandle(descriptor), SemaphoreKind.TIMELINE, 0);
  }

  /** Like {@link #timeline(Descriptor)}, for a descriptor that other code owns. */
  public static SemaphoreHandle timelineDescriptor(int number) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.BORROWED, number), SemaphoreKind.TIMELINE, 0);
  }

  /** Names Vulkan's binary semaphore by an opaque NT handle. */
  @Experimental
  public static SemaphoreHandle binaryWin32(long handle) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), SemaphoreKind.BINARY, 0);
  }

  /** Names Vulkan's binary semaphore by an opaque global share handle. */
  @Experimental
  public static SemaphoreHandle binaryWin32Kmt(long handle) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.KMT, handle), SemaphoreKind.BINARY, 0);
  }

  /** Names Vulkan's timeline semaphore by an opaque NT handle. */
  @Experimental
  public static SemaphoreHandle timelineWin32(long handle) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), SemaphoreKind.TIMELINE, 0);
  }

  /** Names a fence by the handle from {@code ID3D11Fence::CreateSharedHandle}. */
  @Experimental
  public static SemaphoreHandle d3d11Fence(long handle) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), SemaphoreKind.D3D11_FENCE, 0);
  }

  /** Names a fence by the handle from {@code ID3D12Device::CreateSharedHandle}. */
  @Experimental
  public static SemaphoreHandle d3d12Fence(long handle) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), SemaphoreKind.D3D12_FENCE, 0);
  }

  /**
   * Names a Direct3D 11 resource's keyed mutex by the handle from {@code
   * IDXGIResource1::CreateSharedHandle}. The GPU waits up to {@code timeout} to acquire it.
   */
  @Experimental
  public static SemaphoreHandle keyedMutex(long handle, Duration timeout) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), SemaphoreKind.KEYED_MUTEX, millis(timeout));
  }

  /** Like {@link #keyedMutex}, by the handle from {@code IDXGIResource::GetSharedHandle}. */
  @Experimental
  public static SemaphoreHandle keyedMutexKmt(long handle, Duration timeout) {
    return new SemaphoreHandle(
        new SystemHandle(SystemHandle.Type.KMT, handle),
        SemaphoreKind.KEYED_MUTEX,
        millis(timeout));
  }

  private static long millis(Duration timeout) {
    return TimeUnit.NANOSECONDS.toMillis(Waiter.nanos(timeout));
  }

  /** Imports the semaphore, and returns the entry's handle. */
  long importInto(OpenGpu gpu) {
    Layouts.SystemHandle named = handle.layoutFor("importSemaphore");
    try {
      return Native.importSemaphore(gpu.handle(), named, source, timeoutMillis);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public String toString() {
    return "SemaphoreHandle[%s, %s]".formatted(handle, source);
  }
}
