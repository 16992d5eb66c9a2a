package dev.unibuf;

import dev.unibuf.internal.bridge.Codes.MemorySource;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.ledger.OpenGpu;
import java.lang.ref.Reference;

/**
 * Names memory for {@link Gpu#importMemory}. It is immutable and owns nothing: the descriptor or
 * handle stays the caller's, to close at any time after the import, whether that worked or not.
 *
 * <p>The Windows handles have never run on real hardware.
 */
public final class MemoryHandle {
  private final SystemHandle handle;
  private final MemorySource source;
  private final boolean dedicated;

  private MemoryHandle(SystemHandle handle, MemorySource source, boolean dedicated) {
    this.handle = handle;
    this.source = source;
    this.dedicated = dedicated;
  }

  /** Names what unibuf, CUDA or Vulkan exported as an opaque descriptor. */
  public static MemoryHandle of(Descriptor descriptor) {
    return new MemoryHandle(new SystemHandle(descriptor), MemorySource.OPAQUE, false);
  }

  /** Like {@link #of(Descriptor)}, for a descriptor that other code owns. */
  public static MemoryHandle ofDescriptor(int number) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.BORROWED, number), MemorySource.OPAQUE, false);
  }

  /** Names Vulkan's memory by an opaque NT handle. */
  @Experimental
  public static MemoryHandle ofWin32(long handle) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), MemorySource.OPAQUE, false);
  }

  /** Names Vulkan's memory by an opaque global share handle. */
  @Experimental
  public static MemoryHandle ofWin32Kmt(long handle) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.KMT, handle), MemorySource.OPAQUE, false);
  }

  /** Names a resource by the handle from {@code IDXGIResource1::CreateSharedHandle}. */
  @Experimental
  public static MemoryHandle ofD3d11Resource(long handle) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), MemorySource.D3D11_RESOURCE, false);
  }

  /** Names a resource by the handle from {@code IDXGIResource::GetSharedHandle}. */
  @Experimental
  public static MemoryHandle ofD3d11ResourceKmt(long handle) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.KMT, handle), MemorySource.D3D11_RESOURCE, false);
  }

  /** Names a heap by the handle from {@code ID3D12Device::CreateSharedHandle}. */
  @Experimental
  public static MemoryHandle ofD3d12Heap(long handle) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), MemorySource.D3D12_HEAP, false);
  }

  /** Names a committed resource by the handle from {@code ID3D12Device::CreateSharedHandle}. */
  @Experimental
  public static MemoryHandle ofD3d12Resource(long handle) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), MemorySource.D3D12_RESOURCE, false);
  }

  /**
   * Says that the exporter allocated the memory for one image or buffer, as with {@code
   * VkMemoryDedicatedAllocateInfo}. Direct3D's resources count as dedicated without this.
   */
  public MemoryHandle dedicated() {
    return new MemoryHandle(handle, source, true);
  }

  /** Imports {@code bytes} of the memory, and returns the entry's handle. */
  long importInto(OpenGpu gpu, long bytes) {
    Layouts.SystemHandle named = handle.layoutFor("importMemory");
    try {
      return Native.importMemory(gpu.handle(), named, source, dedicated, bytes);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public String toString() {
    return "MemoryHandle[%s, %s, dedicated=%s]".formatted(handle, source, dedicated);
  }
}
