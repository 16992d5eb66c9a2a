package dev.unibuf.tests.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AccessConflictException;
import dev.unibuf.Attach;
import dev.unibuf.AttachException;
import dev.unibuf.Backend;
import dev.unibuf.DeviceLostException;
import dev.unibuf.DeviceMemory;
import dev.unibuf.GpuOutOfMemoryException;
import dev.unibuf.GpuStream;
import dev.unibuf.HostRegion;
import dev.unibuf.HostView;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.Simulator;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Task;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransferTest extends GpuSuite {
  private static byte[] counting(int count) {
    byte[] bytes = new byte[count];
    for (int i = 0; i < count; i++) {
      bytes[i] = (byte) i;
    }
    return bytes;
  }

  private static byte[] bytesOf(HostRegion region) {
    byte[] bytes = new byte[(int) region.byteSize()];
    region.asByteBuffer().get(bytes);
    return bytes;
  }

  @Test
  void arraysOfEveryTypeGoUpInNativeOrder() {
    MappedMemory x = mapped("x", 0, 0);
    stream.upload(counting(8), x);
    assertThat(x.getByte(7)).isEqualTo((byte) 7);
    stream.upload(new short[] {1, 2, 3, -4}, x);
    assertThat(x.getShort(6)).isEqualTo((short) -4);
    stream.upload(new int[] {1, -2}, x);
    assertThat(x.getInt(4)).isEqualTo(-2);
    stream.upload(new long[] {-3}, x);
    assertThat(x.getLong(0)).isEqualTo(-3);
    stream.upload(new float[] {1, 2.5f}, x);
    assertThat(x.getFloat(4)).isEqualTo(2.5f);
    stream.upload(new double[] {0.1}, x);
    assertThat(x.getDouble(0)).isEqualTo(0.1);
    stream.upload(CharBuffer.wrap("abcd"), x);
    assertThat(x.getChar(6)).isEqualTo('d');
  }

  @Test
  void fillsOfEveryTypeComeDownInArraysOfThatType() {
    DeviceMemory x = keep(gpu.allocateDevice(16));
    byte[] bytes = new byte[16];
    stream.fillBytes(x, (byte) -1);
    stream.download(x, bytes);
    assertThat(bytes).containsOnly(-1);
    short[] shorts = new short[8];
    stream.fillShorts(x, (short) -2);
    stream.download(x, shorts);
    assertThat(shorts).containsOnly(-2);
    int[] ints = new int[4];
    stream.fillInts(x, -3);
    stream.download(x, ints);
    assertThat(ints).containsOnly(-3);
    long[] longs = new long[2];
    stream.fillLongs(x, -4);
    stream.download(x, longs);
    assertThat(longs).containsOnly(-4);
    float[] floats = new float[4];
    stream.fillFloats(x, -5.5f);
    stream.download(x, floats);
    assertThat(floats).containsOnly(-5.5f);
    double[] doubles = new double[2];
    stream.fillDoubles(x, 0.1);
    stream.download(x, doubles);
    assertThat(doubles).containsOnly(0.1);
  }

  @Test
  void aFillStaysInItsSliceAndTakesWholeAlignedElements() {
    MappedMemory x = mapped("x", 1, 2, 3, 4, 5, 6);
    stream.fillLongs(x.slice(8, 8), 0);
    assertRefused(IllegalArgumentException.class, () -> stream.fillInts(x.slice(2, 4), 0), "fill");
    assertRefused(
        IllegalArgumentException.class, () -> stream.fillLongs(x.slice(0, 12), 0), "12 bytes");
    assertThat(Floats.read(x)).containsExactly(1, 2, 0, 0, 5, 6);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBufferMovesFromItsPositionToItsLimit(boolean direct) {
    ByteBuffer buffer = direct ? ByteBuffer.allocateDirect(32) : ByteBuffer.allocate(32);
    buffer.put(counting(32)).position(8).limit(24);
    MappedMemory x = keep(gpu.allocateMapped(16));
    stream.upload(buffer.asReadOnlyBuffer(), x);
    assertThat(bytesOf(x)).isEqualTo(Arrays.copyOfRange(counting(32), 8, 24));

    stream.fillBytes(x, (byte) -1);
    stream.download(x, buffer);
    assertThat(buffer.position()).isEqualTo(8);
    byte[] expected = counting(32);
    Arrays.fill(expected, 8, 24, (byte) -1);
    assertThat(buffer.clear()).isEqualTo(ByteBuffer.wrap(expected));
  }

  @Test
  void aTypedBufferMovesNumbersWhateverItsByteOrder() {
    FloatBuffer big = ByteBuffer.allocateDirect(8).order(ByteOrder.BIG_ENDIAN).asFloatBuffer();
    MappedMemory x = mapped("x", 0, 0);
    stream.upload(big.put(0, 1).put(1, 2), x);
    blas.sscal(2, 3, x, 1);
    stream.download(x, big);
    assertThat(big).isEqualTo(FloatBuffer.wrap(new float[] {3, 6}));
  }

  @Test
  void aRefusedTransferChangesNothing() {
    MappedMemory x = mapped("x", 1, 2);
    ByteBuffer buffer = x.asByteBuffer();
    MappedMemory closed = mapped("closed", 3, 4);
    ByteBuffer revoked = closed.asByteBuffer();
    closed.close();
    assertRefused(
        IllegalArgumentException.class,
        () -> stream.download(x, ByteBuffer.allocate(8).asReadOnlyBuffer()),
        "read-only");
    assertRefused(
        IllegalArgumentException.class, () -> stream.upload(new float[3], x), "12 bytes", "has 8");
    assertRefused(IllegalArgumentException.class, () -> stream.download(x, new int[0]), "0 bytes");
    assertRefused(IllegalStateException.class, () -> stream.upload(revoked, x));
    assertRefused(IllegalStateException.class, () -> stream.download(x, revoked));
    assertThat(buffer.getFloat(4)).isEqualTo(2);
  }

  @Test
  void aTransferIsJudgedWholeBeforeAnyPieceMoves() {
    use(builder().pinnedBudget(MIB));
    MappedMemory x = keep(gpu.allocateMapped(512 * KIB, labelled("x")));
    try (HostView view = x.slice(512 * KIB - 1, 1).read()) {
      assertRefused(
          AccessConflictException.class,
          () -> stream.upload(counting(512 * KIB), x),
          "upload",
          "\"x\"");
    }
    assertThat(x.getByte(1)).isZero();
    ManagedMemory hidden = managed("hidden", Attach.HOST, 1);
    assertRefused(AttachException.class, () -> stream.download(hidden, new int[1]), "download");
  }

  @Test
  void anArrayMayChangeOnceItsUploadReturns() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 0, 0);
    float[] values = {1, 2};
    try (Simulator.Pause pause = simulator.pause()) {
      stream.upload(values, x);
      values[0] = 9;
      assertThat(x.tryRead()).isEmpty();
    }
    assertThat(Floats.read(x)).containsExactly(1, 2);
  }

  @Test
  void aDownloadWaitsForAnotherStreamsWrite() {
    MappedMemory x = mapped("x", 1);
    GpuStream late = newStream("late");
    delay(late);
    late.fillFloats(x, 2);
    float[] values = new float[1];
    stream.download(x, values);
    assertThat(values).containsExactly(2);
  }

  @ParameterizedTest
  @CsvSource({"16384, 100003", "1048576, 9000001", "268435456, 9000001"})
  void aLargeArrayMovesInPiecesWithinThePinnedBudget(long budget, int count) {
    use(builder().pinnedBudget(budget));
    int[] sent = new int[count];
    Arrays.setAll(sent, i -> i * 31 + 7);
    DeviceMemory x = keep(gpu.allocateDevice((long) count * Integer.BYTES));
    stream.upload(sent, x);

    int[] received = new int[count];
    stream.download(x, received);
    assertThat(Arrays.mismatch(sent, received)).isEqualTo(-1);
    int[] last = new int[1];
    stream.download(x.slice(x.byteSize() - Integer.BYTES, Integer.BYTES), last);
    assertThat(last).containsExactly(sent[count - 1]);
    assertThat(gpu.stats().pinned().allocations()).isZero();
  }

  @Test
  void uploadsThatOutrunTheStreamArriveInOrder() {
    use(builder().pinnedBudget(64 * KIB));
    DeviceMemory x = keep(gpu.allocateDevice(8 * KIB));
    int[] values = new int[2 * KIB];
    delay(stream);
    for (int i = 1; i <= 40; i++) {
      Arrays.fill(values, i);
      stream.upload(values, x);
    }
    int[] received = new int[values.length];
    stream.download(x, received);
    assertThat(received).containsOnly(40);
  }

  @Test
  void aTransferDoesNotWaitForStagingThatAnotherStreamHolds() {
    Simulator simulator = simulate(simulated().pinnedBudget(64 * KIB));
    DeviceMemory x = keep(gpu.allocateDevice(8 * KIB));
    DeviceMemory y = keep(gpu.allocateDevice(20 * KIB));
    GpuStream behind = newStream("behind");
    byte[] sent = counting(20 * KIB);
    byte[] received = new byte[sent.length];
    try (Simulator.Pause pause = simulator.pause(behind)) {
      for (int i = 0; i < 8; i++) {
        behind.upload(counting(8 * KIB), x);
      }
      stream.upload(sent, y);
      stream.download(y, received);
      assertThat(gpu.stats().pinned().peakBytes()).isEqualTo(16 * KIB);
    }
    assertThat(received).isEqualTo(sent);
  }

  /** Open memory leaves room for smaller pieces, for none but pageable ones, or idle blocks do. */
  @ParameterizedTest
  @CsvSource({"60, 0", "63.99, 0", "40, 24", "60, 2"})
  void aTransferThatIsShortOfStagingWaitsForNoFree(double openMib, int idleMib) {
    use(builder().pinnedBudget(64 * MIB));
    keep(gpu.allocateMapped((long) (openMib * MIB), labelled("open").withoutZeroing()));
    if (idleMib > 0) {
      gpu.allocateMapped((long) idleMib * MIB).close();
    }
    DeviceMemory x = keep(gpu.allocateDevice(9 * MIB + 3));
    byte[] sent = new byte[9 * MIB + 3];
    new Random(1).nextBytes(sent);
    if (gpu.backend() == Backend.SIMULATOR) {
      GpuStream unrelated = newStream("unrelated");
      keep(gpu.simulator().pause(unrelated));
      unrelated.fillBytes(keep(gpu.allocateDevice(1)), (byte) 1);
    }

    byte[] received = new byte[sent.length];
    stream.upload(sent, x);
    stream.download(x, received);

    assertThat(Arrays.mismatch(sent, received)).isEqualTo(-1);
  }

  @Test
  void aSmallTransferLeavesAnIdleBlockThatFillsTheBudgetAlone() {
    Simulator simulator = simulate(simulated().pinnedBudget(8 * MIB));
    gpu.allocateMapped(8 * MIB).close();
    DeviceMemory x = keep(gpu.allocateDevice(4));
    stream.fillInts(x, 1);
    stream.synchronize();
    keep(simulator.pause(stream));
    int[] received = new int[1];
    Task<int[]> download =
        blocked(
            1,
            () -> {
              stream.download(x, received);
              return received;
            });

    assertThat(keep(Task.call(() -> gpu.allocateMapped(8 * MIB)).join()).isOpen()).isTrue();
    assertThat(download.isDone()).isFalse();
  }

  @Test
  void moreTransfersAtOnceThanTheBudgetCanStageTakeTurns() {
    use(builder().pinnedBudget(64 * KIB));
    byte[] sent = counting(256 * KIB);
    CountDownLatch ready = new CountDownLatch(6);
    List<Task<byte[]>> roundTrips = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      DeviceMemory x = keep(gpu.allocateDevice(sent.length));
      roundTrips.add(
          Task.call(
              () -> {
                byte[] received = new byte[sent.length];
                ready.countDown();
                ready.await();
                stream.upload(sent, x);
                stream.download(x, received);
                return received;
              }));
    }
    roundTrips.forEach(roundTrip -> assertThat(roundTrip.join()).isEqualTo(sent));
  }

  @Test
  void aTransferIsRefusedWhileOpenMemoryFillsThePinnedBudget() {
    use(builder().pinnedBudget(MIB));
    MappedMemory all = keep(gpu.allocateMapped(MIB));
    assertRefused(
        GpuOutOfMemoryException.class, () -> stream.upload(new int[1], all.slice(0, 4)), "pinned");
  }

  @Test
  void aFaultFailsADownloadAndLeavesTheArrayAlone() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 1, 2);
    float[] values = {7, 7};
    simulator.faultNextWork();
    assertRefused(DeviceLostException.class, () -> stream.download(x, values));
    assertThat(values).containsOnly(7);
  }
}
