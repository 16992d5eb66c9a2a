package dev.unibuf.benchmarks;

import static dev.unibuf.benchmarks.Card.GPU;
import static dev.unibuf.benchmarks.Card.UNZEROED;

import dev.unibuf.HostRegion;
import dev.unibuf.HostView;
import dev.unibuf.MappedMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.ThreadParams;

/** The costs that are too small to time singly. None needs a GPU. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init")
public class SmallCosts {
  private static final int PAGE = 4096;

  /** Bytes, or the members of a crowd. */
  @Param("4096")
  public int size;

  /** One thread's mapped memory. */
  @State(Scope.Thread)
  public static class Mapped {
    MappedMemory memory;

    @Setup
    public void allocate(SmallCosts costs) {
      memory = GPU.allocateMapped(costs.size);
    }

    @TearDown
    public void close() {
      memory.close();
    }
  }

  /** A plain direct buffer. */
  @State(Scope.Thread)
  public static class Direct {
    IntBuffer ints;

    @Setup
    public void allocate(SmallCosts costs) {
      ByteBuffer aligned = ByteBuffer.allocateDirect(costs.size + PAGE).alignedSlice(PAGE);
      ints = aligned.limit(costs.size).order(ByteOrder.nativeOrder()).asIntBuffer();
    }
  }

  /** A buffer from {@code asByteBuffer()}. */
  @State(Scope.Thread)
  public static class Revocable {
    IntBuffer ints;

    @Setup
    public void open(Mapped mapped) {
      ints = mapped.memory.asByteBuffer().asIntBuffer();
    }
  }

  /** The free part of an allocation with many slices. */
  @State(Scope.Thread)
  public static class Sliced {
    HostRegion free;

    @Setup
    public void find(SmallCosts costs) {
      free = Crowds.slices(costs.size);
    }
  }

  /** One allocation, in which each thread has a row. */
  @State(Scope.Benchmark)
  public static class Rows {
    final float[] row = Samples.array(ServerLoad.WIDTH);
    MappedMemory memory;

    @Setup
    public void allocate(BenchmarkParams run) {
      memory = GPU.allocateMapped((long) run.getThreads() * row.length * Float.BYTES);
    }

    long offset(ThreadParams thread) {
      return (long) thread.getThreadIndex() * row.length * Float.BYTES;
    }

    @TearDown
    public void close() {
      float first = memory.getFloat(Float.BYTES);
      memory.close();
      Trial.require(first == row[1], "a row");
    }
  }

  @Benchmark
  public void putRow(Rows rows, ThreadParams thread) {
    rows.memory.put(rows.offset(thread), rows.row);
  }

  @Benchmark
  public void viewRow(Rows rows, ThreadParams thread) {
    long bytes = (long) rows.row.length * Float.BYTES;
    try (HostView view = rows.memory.slice(rows.offset(thread), bytes).write()) {
      view.floats().put(rows.row);
    }
  }

  @Benchmark
  public void loopOverDirect(Direct direct) {
    fillAndSum(direct.ints);
  }

  @Benchmark
  public void loopOverBuffer(Revocable revocable) {
    fillAndSum(revocable.ints);
  }

  @Benchmark
  public void loopOverView(Mapped mapped) {
    try (HostView view = mapped.memory.write()) {
      fillAndSum(view.ints());
    }
  }

  @Benchmark
  public void view(Mapped mapped) {
    mapped.memory.write().close();
  }

  @Benchmark
  public void allocate() {
    GPU.allocateMapped(size, UNZEROED).close();
  }

  @Benchmark
  public void cycle() {
    try (MappedMemory memory = GPU.allocateMapped(PAGE, UNZEROED)) {
      touch(memory);
    }
  }

  @Benchmark
  public void cycleAmongAllocations() {
    cycle();
  }

  @Benchmark
  public void viewAmongSlices(Sliced sliced) {
    touch(sliced.free.slice(0, PAGE));
  }

  private static void touch(HostRegion region) {
    try (HostView view = region.write()) {
      Trial.require(view.ints().put(0, PAGE).get(0) == PAGE, "a view");
    }
  }

  private static void fillAndSum(IntBuffer ints) {
    int count = ints.limit();
    for (int i = 0; i < count; i++) {
      ints.put(i, i);
    }
    int sum = 0;
    for (int i = 0; i < count; i++) {
      sum += ints.get(i);
    }
    Trial.require(sum == (int) ((long) count * (count - 1) / 2), "a sum");
  }
}
