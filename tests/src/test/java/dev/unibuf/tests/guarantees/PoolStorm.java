package dev.unibuf.tests.guarantees;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AllocationOptions;
import dev.unibuf.Gpu;
import dev.unibuf.GpuStream;
import dev.unibuf.HostView;
import dev.unibuf.MappedMemory;
import dev.unibuf.Memory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;

/**
 * Memory of many sizes, which is replaced while its work is in flight.
 *
 * <p>Each allocation is copied when it is new, filled with a stamp, and copied again just before it
 * is closed. The copies are read much later. Anything but zeroes in the first, or the stamp in the
 * second, means that two allocations shared bytes, at once or by too early a reuse.
 */
final class PoolStorm implements AutoCloseable {
  private static final int SLOTS = 8;
  private static final double LARGEST = 512 << 10;

  /** Memory, and the byte that all of it holds. */
  private record Stamped(Memory memory, byte stamp) {}

  final LongAdder reads = new LongAdder();

  private final Gpu gpu;
  private final List<GpuStream> streams;
  private final AtomicReferenceArray<Stamped> live = new AtomicReferenceArray<>(SLOTS);
  private final AtomicReferenceArray<Stamped> copies = new AtomicReferenceArray<>(SLOTS);

  PoolStorm(Gpu gpu) {
    this.gpu = gpu;
    streams = List.of(gpu.newStream(), gpu.newStream());
  }

  void step(SplittableRandom random) {
    GpuStream stream = streams.get(random.nextInt(streams.size()));
    double smallest = random.nextBoolean() ? 1 : LARGEST / 16;
    int size = (int) (smallest * Math.pow(LARGEST / smallest, random.nextDouble()));
    Memory memory =
        switch (random.nextInt(6)) {
          case 0 -> gpu.allocateDevice(size);
          case 1, 2 -> stream.allocateDevice(size);
          case 3 -> gpu.allocateMapped(size, AllocationOptions.defaults().writeCombined());
          default -> gpu.allocateMapped(size);
        };
    copy(new Stamped(memory, (byte) 0), random);
    Stamped stamped = new Stamped(memory, (byte) random.nextInt(1, 256));
    if (random.nextBoolean()) {
      stream.fillBytes(memory, stamped.stamp);
    } else {
      stream.upload(contents(stamped), memory);
    }
    Stamped old = live.getAndSet(random.nextInt(SLOTS), stamped);
    if (old != null) {
      copy(old, random);
      old.memory.close();
    }
  }

  private void copy(Stamped source, SplittableRandom random) {
    MappedMemory copy =
        gpu.allocateMapped(source.memory.byteSize(), AllocationOptions.defaults().withoutZeroing());
    streams.get(random.nextInt(streams.size())).copy(source.memory, copy);
    checkAndClose(copies.getAndSet(random.nextInt(SLOTS), new Stamped(copy, source.stamp)));
  }

  private static ByteBuffer contents(Stamped stamped) {
    byte[] bytes = new byte[(int) stamped.memory.byteSize()];
    Arrays.fill(bytes, stamped.stamp);
    return ByteBuffer.wrap(bytes);
  }

  private void checkAndClose(Stamped copy) {
    if (copy != null) {
      try (MappedMemory memory = (MappedMemory) copy.memory;
          HostView view = memory.read()) {
        assertThat(view.bytes().mismatch(contents(copy))).as("the first wrong byte").isEqualTo(-1);
        reads.increment();
      }
    }
  }

  @Override
  public void close() {
    for (int slot = 0; slot < SLOTS; slot++) {
      checkAndClose(copies.get(slot));
      if (live.get(slot) != null) {
        live.get(slot).memory.close();
      }
    }
    streams.forEach(GpuStream::close);
  }
}
