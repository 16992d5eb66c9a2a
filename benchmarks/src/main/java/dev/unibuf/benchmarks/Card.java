package dev.unibuf.benchmarks;

import dev.unibuf.AllocationOptions;
import dev.unibuf.DeviceMemory;
import dev.unibuf.Gpu;
import dev.unibuf.GpuStream;
import dev.unibuf.Kernel;
import dev.unibuf.LaunchShape;
import dev.unibuf.MappedMemory;
import dev.unibuf.MirroredMemory;
import dev.unibuf.Region;

/** The one {@code Gpu} of a unibuf worker, and memory on it that lasts for a row. */
final class Card {
  static final Gpu GPU = Gpu.builder().managedBudget(64 << 20).open();
  static final GpuStream STREAM = GPU.stream();
  static final AllocationOptions UNZEROED = AllocationOptions.defaults().withoutZeroing();
  static final LaunchShape ONE_BLOCK = LaunchShape.of(1, Samples.BLOCK);

  private Card() {}

  static Kernel kernel(String name) {
    return Fixtures.keep(GPU.loadModule(Samples.kernels())).kernel(name);
  }

  static MappedMemory mapped(long bytes) {
    return Fixtures.keep(GPU.allocateMapped(bytes));
  }

  static MirroredMemory mirrored(long bytes) {
    return Fixtures.keep(GPU.allocateMirrored(bytes));
  }

  static DeviceMemory device(long bytes) {
    return Fixtures.keep(GPU.allocateDevice(bytes));
  }

  static Region withSamples(Region region) {
    STREAM.upload(Samples.array((int) (region.byteSize() / Float.BYTES)), region);
    STREAM.synchronize();
    return region;
  }

  static float element(Region region, long index) {
    float[] value = new float[1];
    STREAM.download(region.slice(index * Float.BYTES, Float.BYTES), value);
    return value[0];
  }

  /** Checks elements from end to end, and wipes them so that the next round must write them. */
  static void checkSamples(Region region, float factor) {
    int count = (int) (region.byteSize() / Float.BYTES);
    for (int i = count - 1; i >= 0; i -= count / 16 + 1) {
      Trial.require(element(region, i) == factor * Samples.at(i), "an element on the card");
    }
    STREAM.fillBytes(region, (byte) 0);
    STREAM.synchronize();
  }
}
