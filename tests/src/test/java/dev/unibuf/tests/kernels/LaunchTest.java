package dev.unibuf.tests.kernels;

import static dev.unibuf.tests.support.SampleKernels.ONE_THREAD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AccessConflictException;
import dev.unibuf.Attach;
import dev.unibuf.AttachException;
import dev.unibuf.DeviceMemory;
import dev.unibuf.HostView;
import dev.unibuf.Kernel;
import dev.unibuf.LaunchShape;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.Use;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.SampleKernels;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LaunchTest extends GpuSuite {
  private static final LaunchShape SQUARE = LaunchShape.grid(1, 1, 1).withBlock(2, 2, 1);

  private SampleKernels kernels;
  private MappedMemory a;
  private MappedMemory b;
  private MappedMemory c;

  @BeforeEach
  void prepare() {
    kernels = new SampleKernels(gpu);
    keep(kernels.module);
    a = mapped("a", 1, 2, 3, 4);
    b = mapped("b", 5, 6, 7, 8);
    c = mapped("c", 0, 0, 0, 0);
  }

  private void multiply() {
    stream.launch(kernels.multiply, SQUARE, Use.read(a), Use.read(b), Use.write(c), 2);
  }

  /** Asserts that a launch is refused, that it changed nothing, and that the stream still works. */
  private void assertLaunchRefused(LaunchShape shape, List<?> arguments, String... causes) {
    Floats.write(c, 0, 0, 0, 0);
    ByteBuffer buffer = c.asByteBuffer();
    assertRefused(
        IllegalArgumentException.class,
        () -> stream.launch(kernels.multiply, shape, arguments.toArray()),
        causes);
    stream.synchronize();
    assertThat(buffer.getFloat(0)).isZero();
    multiply();
    assertThat(Floats.read(c)).containsExactly(19, 22, 43, 50);
  }

  @Test
  void aReadRightAfterALaunchSeesItsResult() {
    delay(stream);
    multiply();
    assertThat(Floats.read(c)).containsExactly(19, 22, 43, 50);
  }

  @Test
  void aWrongCountOfArgumentsIsRefused() {
    assertLaunchRefused(SQUARE, List.of(a, b, c), "multiply", "takes 4 argument", "given 3");
    assertLaunchRefused(SQUARE, List.of(a, b, c, 2, 2), "takes 4 argument", "given 5");
  }

  @Test
  void anArgumentOfTheWrongSizeIsRefused() {
    assertLaunchRefused(SQUARE, List.of(a, b, c, 2L), "4 bytes for argument 3", "of 8 bytes");
    assertLaunchRefused(SQUARE, List.of(a, b, c, c), "4 bytes for argument 3", "region");
    assertLaunchRefused(SQUARE, List.of(1, b, c, 2), "8 bytes for argument 0");
    assertLaunchRefused(SQUARE, List.of(a, b, c, new byte[3]), "struct of 3 bytes");
  }

  @Test
  void anArgumentThatNoKernelCanTakeIsRefused() {
    assertLaunchRefused(SQUARE, List.of(new float[4], b, c, 2), "argument 0", "float[]");
    assertRefused(
        NullPointerException.class,
        () -> stream.launch(kernels.multiply, SQUARE, a, null, c, 2),
        "argument 1");
  }

  @Test
  void aShapeThatTheCardCannotRunIsRefused() {
    List<Object> good = List.of(a, b, c, 2);
    assertLaunchRefused(LaunchShape.of(-1, 1), good, "-1 blocks along x");
    assertLaunchRefused(LaunchShape.of(0, 0), good, "0 threads");
    assertLaunchRefused(LaunchShape.of((1L << 32) + 1, 1), good, "4294967297 blocks");
    assertLaunchRefused(LaunchShape.grid(1, 65_536, 1), good, "along y", "65535");
    assertLaunchRefused(LaunchShape.of(1, -1), good, "-1 threads");
    assertLaunchRefused(SQUARE.withBlock(1, 1, 65), good, "along z", "64");
    assertLaunchRefused(SQUARE.withBlock(64, 64, 1), good, "4096 threads", "1024");
    assertLaunchRefused(SQUARE.withSharedMemory(16 * MIB), good, "shared memory");
    assertLaunchRefused(SQUARE.withSharedMemory(-1), good, "shared memory");
  }

  @Test
  void coveringRoundsUpToWholeBlocks() {
    assertThat(LaunchShape.covering(512, 256).gridX()).isEqualTo(2);
    assertThat(LaunchShape.covering(513, 256).gridX()).isEqualTo(3);
    assertThat(LaunchShape.covering(0, 256).gridX()).isZero();
    assertThat(LaunchShape.covering(Long.MAX_VALUE, 2).gridX()).isEqualTo(1L << 62);
    assertRefused(IllegalArgumentException.class, () -> LaunchShape.covering(-1, 2), "-1 elements");
    assertRefused(IllegalArgumentException.class, () -> LaunchShape.covering(0, 0), "0 threads");
  }

  @Test
  void aDeclaredReadRunsBesideAReadViewAndAnUndeclaredRegionDoesNot() {
    try (HostView view = a.read()) {
      multiply();
      assertRefused(
          AccessConflictException.class,
          () -> stream.launch(kernels.multiply, SQUARE, a, b, c, 2),
          "\"a\"");
    }
    try (HostView view = c.read()) {
      assertThat(Floats.of(view)).containsExactly(19, 22, 43, 50);
      assertRefused(AccessConflictException.class, this::multiply, "multiply", "\"c\"");
    }
  }

  @Test
  void aLaunchTakesOnlyItsSlice() {
    ByteBuffer inside = Floats.slice(a, 1, 1).asByteBuffer();
    ByteBuffer outside = Floats.slice(a, 3, 1).asByteBuffer();
    stream.launch(kernels.add, ONE_THREAD, Floats.slice(a, 1, 2), 2, 10f);
    assertRevoked(inside);
    assertThat(outside.getFloat(0)).isEqualTo(4);
    assertThat(Floats.read(a)).containsExactly(1, 12, 13, 4);
  }

  @Test
  void launchesOnTwoStreamsOrderThemselves() {
    delay(stream);
    multiply();
    newStream("second").launch(kernels.add, ONE_THREAD, c, 4, 1f);
    assertThat(Floats.read(c)).containsExactly(20, 23, 44, 51);
  }

  @Test
  void memoryAttachedToTheHostIsRefused() {
    ManagedMemory x = managed("x", Attach.HOST, 1);
    assertRefused(
        AttachException.class, () -> stream.launch(kernels.add, ONE_THREAD, x, 1, 1f), "\"x\"");
    stream.attach(x, Attach.STREAM);
    stream.launch(kernels.add, ONE_THREAD, x, 1, 1f);
    assertThat(x.getFloat(0)).isEqualTo(2);
  }

  @Test
  void closingAModuleLetsQueuedLaunchesFinishAndRefusesNewOnes() {
    delay(stream);
    multiply();
    kernels.module.close();
    assertRefused(IllegalStateException.class, this::multiply, "closed");
    assertRefused(IllegalStateException.class, () -> kernels.module.kernel("add"), "closed");
    assertThat(Floats.read(c)).containsExactly(19, 22, 43, 50);
  }

  @Test
  void anotherGpusKernelIsRefused() {
    use(builder());
    MappedMemory x = mapped("x", 1);
    assertRefused(
        IllegalArgumentException.class,
        () -> stream.launch(kernels.add, ONE_THREAD, x, 1, 1f),
        "another Gpu");
  }

  @Test
  void everyKindOfValueArrives() {
    String source =
        """
        struct Triple { int first, second, third; };
        extern "C" __global__ void echo(double *out, signed char b, bool flag, short s,
            unsigned short c, int i, long long l, float f, double d, Triple t) {
          out[0] = b; out[1] = flag; out[2] = s; out[3] = c; out[4] = i;
          out[5] = l; out[6] = f; out[7] = d; out[8] = t.third;
        }
        """;
    Kernel echo =
        SampleKernels.find(
            gpu,
            keep(gpu.compile(source)),
            "echo",
            call ->
                call.doubles(0)
                    .put(call.bytes(1).get())
                    .put(call.bytes(2).get())
                    .put(call.bytes(3).getShort())
                    .put(call.bytes(4).getChar())
                    .put(call.getInt(5))
                    .put((double) call.getLong(6))
                    .put(call.getFloat(7))
                    .put(call.getDouble(8))
                    .put(call.ints(9).get(2)));
    byte[] triple = ByteBuffer.allocate(12).order(ByteOrder.nativeOrder()).putInt(8, 9).array();
    DeviceMemory out = keep(gpu.allocateDevice(9 * Double.BYTES));
    stream.launch(
        echo, ONE_THREAD, out, (byte) -1, true, (short) -3, 'a', -5, -1L << 40, 7.5f, 0.1, triple);
    double[] echoed = new double[9];
    stream.download(out, echoed);
    assertThat(echoed).containsExactly(-1, 1, -3, 97, -5, -0x1p40, 7.5, 0.1, 9);
  }

  @Test
  void theGridTheBlockAndTheSharedMemoryArrive() {
    String source =
        """
        extern "C" __global__ void report(int *out) {
          unsigned shared;
          asm("mov.u32 %0, %dynamic_smem_size;" : "=r"(shared));
          out[0] = gridDim.x; out[1] = gridDim.y; out[2] = gridDim.z;
          out[3] = blockDim.x; out[4] = blockDim.y; out[5] = blockDim.z;
          out[6] = shared;
        }
        """;
    Kernel report =
        SampleKernels.find(
            gpu,
            keep(gpu.compile(source)),
            "report",
            call -> {
              LaunchShape shape = call.shape();
              IntBuffer out = call.ints(0);
              out.put((int) shape.gridX()).put((int) shape.gridY()).put((int) shape.gridZ());
              out.put(shape.blockX()).put(shape.blockY()).put(shape.blockZ());
              out.put((int) shape.sharedMemory());
            });
    DeviceMemory out = keep(gpu.allocateDevice(7 * Integer.BYTES));
    stream.launch(report, LaunchShape.grid(2, 3, 4).withBlock(5, 6, 7).withSharedMemory(KIB), out);
    int[] reported = new int[7];
    stream.download(out, reported);
    assertThat(reported).containsExactly(2, 3, 4, 5, 6, 7, KIB);
  }
}
