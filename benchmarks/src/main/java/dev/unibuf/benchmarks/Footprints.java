package dev.unibuf.benchmarks;

import static dev.unibuf.benchmarks.Card.GPU;
import static dev.unibuf.benchmarks.Card.STREAM;
import static dev.unibuf.benchmarks.Card.UNZEROED;

import com.sun.management.ThreadMXBean;
import dev.unibuf.Gpu;
import dev.unibuf.HostView;
import dev.unibuf.Kernel;
import dev.unibuf.LaunchShape;
import dev.unibuf.MappedMemory;
import dev.unibuf.Memory;
import dev.unibuf.Region;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** What unibuf costs beside time: memory, a core while it waits, and the collector's patience. */
final class Footprints {
  private static final ThreadMXBean THREADS =
      ManagementFactory.getPlatformMXBean(ThreadMXBean.class);

  private Footprints() {}

  /** Bytes for each of {@code count} more allocations, the driver's own included. */
  static Trial bookkeeping(int count, boolean used) {
    return millis -> {
      Memory[] live = new Memory[count];
      Fixtures.keep(() -> Arrays.stream(live).forEach(Memory::close));
      long before = heapAndNativeBytes();
      Arrays.setAll(live, i -> GPU.allocateDevice(256, UNZEROED));
      if (used) {
        Arrays.stream(live).forEach(memory -> STREAM.fillInts(memory, 1));
        STREAM.synchronize();
      }
      return Map.of("bytes", (double) (heapAndNativeBytes() - before) / count);
    };
  }

  /** Bytes gained for each of {@code count} cycles of allocate, view, copy, wait and close. */
  static Trial growth(int count) {
    Region target = Card.device(Integer.BYTES);
    return millis -> {
      long before = heapAndNativeBytes();
      for (int i = 0; i < count; i++) {
        try (MappedMemory memory = GPU.allocateMapped(Integer.BYTES)) {
          memory.setInt(0, i);
          STREAM.copy(memory, target);
          try (HostView view = memory.write()) {
            Trial.require(view.ints().get(0) == i, "a view");
          }
        }
      }
      return Map.of("bytes", (double) (heapAndNativeBytes() - before) / count);
    };
  }

  /** The time and the garbage of a {@code setFloat} and a {@code getFloat}. */
  static Trial values() {
    int count = 50_000;
    MappedMemory memory = Card.mapped(Float.BYTES);
    return millis -> {
      long before = THREADS.getCurrentThreadAllocatedBytes();
      long start = System.nanoTime();
      for (int i = 0; i < count; i++) {
        memory.setFloat(0, i);
        Trial.require(memory.getFloat(0) == i, "a value");
      }
      double nanos = (double) (System.nanoTime() - start);
      double bytes = (double) (THREADS.getCurrentThreadAllocatedBytes() - before);
      return Map.of("nanos", nanos / count, "bytes", bytes / count);
    };
  }

  /** The heap is touched in advance, so resident memory grows only with native allocations. */
  private static long heapAndNativeBytes() throws IOException {
    System.gc();
    long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
      if (line.startsWith("RssAnon:")) {
        return heap + 1024 * Long.parseLong(line.replaceAll("\\D", ""));
      }
    }
    throw new IOException("this kernel does not report RssAnon");
  }

  /** The share of a core that a thread uses while it waits for a long kernel. */
  static Trial longWait(int kernelMillis) {
    Kernel linger = Card.kernel("linger");
    return millis -> {
      STREAM.launch(linger, LaunchShape.of(1, 1), kernelMillis);
      long start = System.nanoTime();
      long cpu = THREADS.getCurrentThreadCpuTime();
      STREAM.synchronize();
      double used = (double) (THREADS.getCurrentThreadCpuTime() - cpu);
      return Map.of("share", used / (double) (System.nanoTime() - start));
    };
  }

  /**
   * The pinned memory that an upload and a download take, and the longest that they keep the JVM
   * from a safepoint, which is where a collection starts.
   */
  static Trial transfer(int bytes) {
    Gpu fresh = Fixtures.keep(Gpu.open());
    Region onCard = Fixtures.keep(fresh.allocateDevice(bytes));
    float[] array = Samples.array(bytes / Float.BYTES);
    return millis -> {
      CompletableFuture<Void> copying =
          CompletableFuture.runAsync(
              () -> {
                fresh.stream().upload(array, onCard);
                fresh.stream().download(onCard, array);
              });
      long longest = 0;
      while (!copying.isDone()) {
        long asked = System.nanoTime();
        THREADS.findMonitorDeadlockedThreads(); // runs at a safepoint
        longest = Math.max(longest, System.nanoTime() - asked);
        LockSupport.parkNanos(1_000_000);
      }
      copying.join();
      Trial.require(array[array.length - 1] == Samples.at(array.length - 1), "a transfer");
      return Map.of(
          "nanos", (double) longest,
          "bytes", (double) fresh.stats().pinned().peakBytes());
    };
  }
}
