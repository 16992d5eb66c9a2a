package dev.unibuf;

/**
 * Names memory for {@link Gpu#importMemory}. It is immutable and owns nothing: the descriptor or
 * handle stays the caller's, to close at any time after the import, whether that worked or not.
 *
 * <p>The Windows handles have never run on real hardware.
 */
public final class MemoryHandle {
  /** In the bridge's order. */
  private enum Source {
    OPAQUE,
    D3D11_RESOURCE,
    D3D12_HEAP,
    D3D12_RESOURCE
  }

  private final SystemHandle handle;
  private final Source source;
  private final boolean dedicated;

  private MemoryHandle(SystemHandle handle, Source source, boolean dedicated) {
    this.handle = handle;
    this.source = source;
    this.dedicated = dedicated;
  }

  /** Names what unibuf, CUDA or Vulkan exported as an opaque descriptor. */
  public static MemoryHandle of(Descriptor descriptor) {
    return new MemoryHandle(new SystemHandle(descriptor), Source.OPAQUE, false);
  }

  /** Like {@link #of(Descriptor)}, for a descriptor that other code owns. */
  public static MemoryHandle ofDescriptor(int number) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.NUMBER, number), Source.OPAQUE, false);
  }

  /** Names Vulkan's memory by an opaque NT handle. */
  @Experimental
  public static MemoryHandle ofWin32(long handle) {
    return new MemoryHandle(new SystemHandle(SystemHandle.Type.NT, handle), Source.OPAQUE, false);
  }

  /** Names Vulkan's memory by an opaque global share handle. */
  @Experimental
  public static MemoryHandle ofWin32Kmt(long handle) {
    return new MemoryHandle(new SystemHandle(SystemHandle.Type.KMT, handle), Source.OPAQUE, false);
  }

  /** Names a resource by the handle from {@code IDXGIResource1::CreateSharedHandle}. */
  @Experimental
  public static MemoryHandle ofD3d11Resource(long handle) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), Source.D3D11_RESOURCE, false);
  }

  /** Names a resource by the handle from {@code IDXGIResource::GetSharedHandle}. */
  @Experimental
  public static MemoryHandle ofD3d11ResourceKmt(long handle) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.KMT, handle), Source.D3D11_RESOURCE, false);
  }

  /** Names a heap by the handle from {@code ID3D12Device::CreateSharedHandle}. */
  @Experimental
  public static MemoryHandle ofD3d12Heap(long handle) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), Source.D3D12_HEAP, false);
  }

  /** Names a committed resource by the handle from {@code ID3D12Device::CreateSharedHandle}. */
  @Experimental
  public static MemoryHandle ofD3d12Resource(long handle) {
    return new MemoryHandle(
        new SystemHandle(SystemHandle.Type.NT, handle), Source.D3D12_RESOURCE, false);
  }

  /**
   * Says that the exporter allocated the memory for one image or buffer, as with {@code
   * VkMemoryDedicatedAllocateInfo}. Direct3D's resources count as dedicated without this.
   */
  public MemoryHandle dedicated() {
    return new MemoryHandle(handle, source, true);
  }

  long[] words() {
    return handle.words("importMemory", Native.code(source, "source"), dedicated ? 1 : 0);
  }

  @Override
  public String toString() {
    return "MemoryHandle[%s, %s, dedicated=%s]".formatted(handle, source, dedicated);
  }
}
