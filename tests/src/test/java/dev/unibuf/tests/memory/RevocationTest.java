package dev.unibuf.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.unibuf.Attach;
import dev.unibuf.Gpu;
import dev.unibuf.HostRegion;
import dev.unibuf.HostView;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.Simulator;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Task;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Buffers from {@code asByteBuffer()}: what they are, what revokes them, and what goes with them.
 */
class RevocationTest extends GpuSuite {
  @Test
  void handingMemoryOverRevokesItsBufferAndKeepsItsValues() {
    ManagedMemory x = keep(gpu.allocateManaged(10 * Float.BYTES, Attach.HOST));
    FloatBuffer values = x.asByteBuffer().asFloatBuffer();
    for (int i = 0; i < 10; i++) {
      values.put(i, i);
    }

    stream.attach(x, Attach.GLOBAL);

    assertThatIllegalStateException().isThrownBy(() -> values.get(0));
    assertThat(blas.sdot(10, x, 1, x, 1)).isEqualTo(285);
  }

  @Test
  void buffersAreDirectAndInNativeOrder() {
    MappedMemory x = mapped("x", 0);
    ByteBuffer buffer = x.asByteBuffer();
    buffer.putFloat(0, 1);
    byte[] bytes = new byte[4];
    buffer.get(bytes);
    assertThat(buffer.isDirect()).isTrue();
    assertThat(bytes).containsExactly(0x00, 0x00, 0x80, 0x3F);

    blas.sscal(1, 2, x, 1);

    assertThat(x.asByteBuffer().getFloat()).isEqualTo(2);
  }

  @Test
  void buffersShareTheBytesButNotTheirPositionOrOrder() {
    MappedMemory x = mapped("x", 0, 0);
    ByteBuffer first = x.asByteBuffer().putFloat(5).order(ByteOrder.BIG_ENDIAN).limit(6);
    ByteBuffer second = x.asByteBuffer();
    ByteBuffer tail = Floats.slice(x, 1, 1).asByteBuffer().putFloat(6);

    assertThat(second.getFloat()).isEqualTo(5);
    assertThat(second.getFloat()).isEqualTo(6);
    assertThat(first.position()).isEqualTo(4);
    assertThat(tail.capacity()).isEqualTo(4);
  }

  static Stream<Named<Function<ByteBuffer, Runnable>>> derivedUses() {
    VarHandle ints = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    return Stream.of(
        derived("the buffer", b -> b, b -> b.put(0, (byte) 1)),
        derived("slice", b -> b.slice(4, 8), b -> b.get(0)),
        derived("duplicate", ByteBuffer::duplicate, b -> b.getLong(0)),
        derived("read-only", ByteBuffer::asReadOnlyBuffer, b -> b.get(0)),
        derived("aligned slice", b -> b.alignedSlice(8), b -> b.get(0)),
        derived("shorts", ByteBuffer::asShortBuffer, b -> b.get(0)),
        derived("chars", ByteBuffer::asCharBuffer, b -> b.get(0)),
        derived("ints", ByteBuffer::asIntBuffer, b -> b.put(0, 1)),
        derived("longs", ByteBuffer::asLongBuffer, b -> b.get(0)),
        derived("floats", ByteBuffer::asFloatBuffer, b -> b.put(0, 1)),
        derived("doubles", ByteBuffer::asDoubleBuffer, b -> b.get(0)),
        derived("swapped ints", b -> b.order(ByteOrder.BIG_ENDIAN).asIntBuffer(), b -> b.get(0)),
        derived("slice of floats", b -> b.asFloatBuffer().slice(1, 2), b -> b.get(0)),
        derived("bulk get", b -> b, b -> b.get(0, new byte[64])),
        derived("bulk put", ByteBuffer::asFloatBuffer, b -> b.put(0, new float[16])),
        derived("source of a put", b -> b, b -> ByteBuffer.allocateDirect(64).put(b.clear())),
        derived("VarHandle", b -> b, b -> ints.setVolatile(b, 0, 1)));
  }

  private static <T> Named<Function<ByteBuffer, Runnable>> derived(
      String name, Function<ByteBuffer, T> derive, Consumer<T> use) {
    return Named.of(
        name,
        buffer -> {
          T derived = derive.apply(buffer);
          return () -> use.accept(derived);
        });
  }

  @ParameterizedTest
  @MethodSource("derivedUses")
  void whatIsDerivedFromABufferOrAViewEndsWithIt(Function<ByteBuffer, Runnable> derive) {
    MappedMemory x = mapped("x", new float[16]);
    Runnable ofBuffer = derive.apply(x.asByteBuffer());
    ofBuffer.run();
    blas.sscal(1, 2, x, 1);
    assertThatIllegalStateException().isThrownBy(ofBuffer::run);

    for (Supplier<HostView> open : List.<Supplier<HostView>>of(x::write, x::writeShared)) {
      Runnable ofView;
      try (HostView view = open.get()) {
        ofView = derive.apply(view.bytes());
        ofView.run();
      }
      assertThatIllegalStateException().isThrownBy(ofView::run);
    }
  }

  static Stream<Arguments> revokers() {
    return Stream.of(
        revoker(
            "attach to HOST on stream \"default\"", (g, x) -> g.stream().attach(x, Attach.HOST)),
        revoker("sdot on stream \"default\"", (g, x) -> g.stream().blas().sdot(1, x, 1, x, 1)),
        revoker("sscal on stream \"default\"", (g, x) -> g.stream().blas().sscal(1, 2, x, 1)),
        revoker("copy on stream", (g, x) -> g.stream().copy(x.slice(0, 4), x.slice(4, 4))),
        revoker("a read view of bytes [0, 8)", (g, x) -> x.read().close()),
        revoker("a write view of bytes [0, 8)", (g, x) -> x.writeShared().close()),
        revoker("a write view of bytes [4, 8)", (g, x) -> x.setFloat(4, 1)),
        revoker("close()", (g, x) -> x.close()),
        revoker("Gpu.close()", (g, x) -> g.close()));
  }

  private static Arguments revoker(String cause, BiConsumer<Gpu, ManagedMemory> call) {
    return Arguments.of(cause, call);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("revokers")
  void theOwnerCanTellWhatRevokedABuffer(String cause, BiConsumer<Gpu, ManagedMemory> call) {
    ManagedMemory x = managed("weights", Attach.GLOBAL, 1, 2);
    ByteBuffer buffer = x.asByteBuffer();
    assertThat(x.lastRevocation()).isEmpty();

    call.accept(gpu, x);

    assertRevoked(buffer);
    assertThat(x.lastRevocation().orElseThrow())
        .contains("\"weights\"", "revoked by " + cause, Thread.currentThread().getName());
  }

  @Test
  void onlyBuffersOverTheBytesTouchedAreRevoked() {
    MappedMemory x = mapped("x", 1, 2, 3);
    HostRegion head = Floats.slice(x, 0, 1);
    HostRegion middle = Floats.slice(x, 1, 1);
    HostRegion tail = Floats.slice(x, 2, 1);
    ByteBuffer before = head.asByteBuffer();
    ByteBuffer touched = middle.asByteBuffer();
    ByteBuffer after = tail.asByteBuffer();
    ByteBuffer whole = x.asByteBuffer();

    blas.sscal(1, 2, middle, 1);

    assertRevoked(touched);
    assertRevoked(whole);
    assertThat(before.getFloat(0)).isEqualTo(1);
    assertThat(after.getFloat(0)).isEqualTo(3);
  }

  @Test
  void eachRegionReportsTheLatestRevocationThatOverlapsIt() {
    MappedMemory x = mapped("x", 1, 2, 3);
    HostRegion head = Floats.slice(x, 0, 1);
    HostRegion tail = Floats.slice(x, 2, 1);
    head.asByteBuffer();
    tail.asByteBuffer();

    blas.sscal(1, 2, head, 1);
    blas.sdot(1, tail, 1, tail, 1);

    assertThat(head.lastRevocation().orElseThrow()).contains("[0, 4)", "sscal");
    assertThat(Floats.slice(x, 1, 1).lastRevocation()).isEmpty();
    assertThat(x.lastRevocation().orElseThrow()).contains("[8, 12)", "sdot");
  }

  @Test
  void onlyTheLastSixteenRevocationsAreRemembered() {
    MappedMemory x = keep(gpu.allocateMapped(17));
    for (int i = 0; i < 17; i++) {
      x.slice(i, 1).asByteBuffer();
      x.setByte(i, (byte) 1);
    }

    assertThat(x.slice(0, 1).lastRevocation()).isEmpty();
    assertThat(x.slice(1, 1).lastRevocation()).isPresent();
  }

  @Test
  void buffersOverEqualRangesShareOneScope() {
    MappedMemory x = mapped("x", 1);
    List<ByteBuffer> buffers = Stream.generate(x::asByteBuffer).limit(10_000).toList();
    assertThat(gpu.describe()).containsOnlyOnce("asByteBuffer()");

    blas.sscal(1, 2, x, 1);

    assertRevoked(buffers.get(0));
    assertRevoked(buffers.get(9_999));
  }

  @Test
  void aBufferWorksOnAnyThreadAndAnyThreadRevokesIt() {
    MappedMemory x = mapped("x", 0);
    ByteBuffer buffer = x.asByteBuffer();

    Task.run(() -> buffer.putFloat(0, 3)).join();
    Task.run(() -> blas.sscal(1, 2, x, 1)).join();

    assertRevoked(buffer);
    assertThat(x.getFloat(0)).isEqualTo(6);
  }

  @Test
  void noWriteThroughABufferLandsAfterItsRevocation() throws InterruptedException {
    MappedMemory x = mapped("x", 0);
    MappedMemory minusOne = mapped("minus one", -1);
    int late = 0;
    for (int round = 0; round < 50; round++) {
      ByteBuffer buffer = x.asByteBuffer();
      CountDownLatch writing = new CountDownLatch(1);
      Task<Void> writer =
          Task.run(
              () -> {
                while (!Thread.interrupted()) {
                  buffer.putFloat(0, 1);
                  writing.countDown();
                }
              });
      keep(writer);
      writing.await();

      stream.copy(minusOne, x);

      assertThatIllegalStateException().isThrownBy(writer::join);
      late += x.getFloat(0) == -1 ? 0 : 1;
    }
    // From JDK 22, the JVM itself very seldom lets an access that has begun finish: JDK-8364167.
    assertThat(late).isLessThanOrEqualTo(Runtime.version().feature() >= 22 ? 1 : 0);
  }

  @Test
  void aWaitingBufferThatIsOvertakenReturnsRevoked() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 1);
    Task<ByteBuffer> waiting;
    try (Simulator.Pause pause = simulator.pause()) {
      blas.sscal(1, 2, x, 1);
      waiting = blocked(1, x::asByteBuffer);
      blas.sscal(1, 3, x, 1);
    }

    assertRevoked(waiting.join());
    assertThat(x.getFloat(0)).isEqualTo(6);
  }
}
