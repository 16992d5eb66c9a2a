package dev.unibuf.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.unibuf.AccessConflictException;
import dev.unibuf.Attach;
import dev.unibuf.HostRegion;
import dev.unibuf.HostView;
import dev.unibuf.MappedMemory;
import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.tests.support.ArrayType;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Task;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Single values and whole arrays, which are guarded as views are and need none. */
class ValuesTest extends GpuSuite {
  private static ByteBuffer bytes(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
  }

  @ParameterizedTest
  @EnumSource
  void anArrayOfAnySizeMovesJustItsBytesAtAnyOffset(ArrayType type) {
    int room = 10 * KIB;
    List<HostRegion> kinds =
        List.of(
            keep(gpu.allocateMapped(room)),
            keep(gpu.allocateManaged(room, Attach.GLOBAL)),
            keep(gpu.register(ByteBuffer.allocateDirect(room))));
    for (HostRegion memory : kinds) {
      for (int size : new int[] {0, type.size, 2 * KIB, 8 * KIB, 8 * KIB + type.size}) {
        byte[] noise = new byte[size];
        new Random(size).nextBytes(noise);
        ByteBuffer values = bytes(size).put(0, noise);
        type.put(memory.slice(2, room - 2), 3, values);
        try (HostView view = memory.read()) {
          assertThat(view.bytes()).isEqualTo(bytes(room).put(5, noise));
        }
        ByteBuffer back = bytes(size);
        type.get(memory, 5, back);
        assertThat(back).isEqualTo(values);
      }
    }
  }

  @Test
  void everyLongIsReadBackEvenThatWhichTheBridgeSaysNoWith() {
    MappedMemory x = mapped("x", 0, 0);
    for (long value : new long[] {Codes.NOT_READ, Long.MIN_VALUE, -1, 0}) {
      x.setLong(0, value);
      assertThat(x.getLong(0)).isEqualTo(value);
    }
  }

  @Test
  void anArrayThatDoesNotFitItsRegionIsRefusedAndNothingMoves() {
    MappedMemory x = mapped("x", 1, 2, 3, 4);
    HostRegion middle = Floats.slice(x, 1, 2);
    float[] two = {8, 9};
    x.setFloat(0, 1);
    for (long offset : new long[] {-1, 1, Long.MAX_VALUE}) {
      String cause = "8 bytes at offset " + offset;
      assertRefused(IndexOutOfBoundsException.class, () -> middle.put(offset, two), cause);
      assertRefused(IndexOutOfBoundsException.class, () -> middle.get(offset, two), cause);
    }
    assertRefused(NullPointerException.class, () -> x.put(0, (float[]) null));
    assertThat(two).containsExactly(8, 9);
    assertThat(Floats.read(x)).containsExactly(1, 2, 3, 4);
    x.close();
    assertRefused(IllegalStateException.class, () -> x.get(0, two), "\"x\"", "closed");
  }

  @Test
  void anArrayWaitsRevokesAndIsRefusedAsAViewIs() {
    MappedMemory x = mapped("x", 1, 2);
    float[] seen = new float[2];
    x.put(0, seen);
    delay(stream);
    stream.fillFloats(x, 7);
    x.get(0, seen);
    assertThat(seen).containsExactly(7, 7);

    ByteBuffer buffer = x.asByteBuffer();
    x.put(0, new float[] {5});
    assertRevoked(buffer);

    try (HostView view = Floats.slice(x, 0, 1).read()) {
      x.put(Float.BYTES, new float[] {6});
      assertRefused(AccessConflictException.class, () -> x.put(0, seen), "an open read view");
      assertThat(Floats.of(view)).containsExactly(5);
    }
    assertThat(Floats.read(x)).containsExactly(5, 6);
  }

  @Test
  void arraysThatThreadsPutOverTheSameBytesAreNeverSeenMixed() {
    int count = 1500;
    MappedMemory x = keep(gpu.allocateMapped(2L * count * Integer.BYTES));
    List<Task<Void>> threads =
        IntStream.range(0, 4)
            .mapToObj(thread -> keep(Task.run(() -> putAndCheck(x, thread, count))))
            .toList();
    threads.forEach(Task::join);
  }

  /** Each thread's range starts elsewhere, and all take in the second half of the first. */
  private static void putAndCheck(MappedMemory x, int thread, int count) {
    int[] own = new int[count];
    int[] common = new int[count / 2];
    for (int round = 0; round < 5000; round++) {
      Arrays.fill(own, 4 * round + thread);
      x.put((long) thread * (count / 8) * Integer.BYTES, own);
      x.get((long) common.length * Integer.BYTES, common);
      assertThat(Arrays.stream(common).allMatch(value -> value == common[0])).isTrue();
    }
  }

  @Test
  void valuesAndSmallArraysLeaveNoGarbage() {
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    MappedMemory x = keep(gpu.allocateMapped(KIB));
    float[] row = new float[8];
    long[] allocated = new long[2];
    for (int pass = 0; pass < allocated.length; pass++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 10_000; i++) {
        x.setDouble(0, x.getByte(8));
        x.put(16, row);
        x.get(0, row);
      }
      allocated[pass] = threads.getCurrentThreadAllocatedBytes() - before;
    }
    assertThat(allocated[1]).as("for 40,000 calls").isLessThan(10_000);
  }

  @Test
  void aUsersOwnRegionGetsArraysThroughItsViews() {
    MappedMemory x = mapped("x", 1, 2);
    InvocationHandler forwarding =
        (proxy, method, arguments) ->
            method.isDefault()
                ? InvocationHandler.invokeDefault(proxy, method, arguments)
                : method.invoke(x, arguments);
    Class<?>[] types = {HostRegion.class};
    HostRegion mock =
        (HostRegion) Proxy.newProxyInstance(types[0].getClassLoader(), types, forwarding);
    mock.put(Float.BYTES, new float[] {5});
    float[] seen = new float[2];
    mock.get(0, seen);
    assertThat(seen).containsExactly(1, 5);
  }
}
