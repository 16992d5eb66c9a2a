package dev.unibuf.tests.kernels;

import static dev.unibuf.tests.support.SampleKernels.ONE_THREAD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.GpuModule;
import dev.unibuf.Kernel;
import dev.unibuf.MappedMemory;
import dev.unibuf.Use;
import dev.unibuf.tests.support.Floats;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.SampleKernels;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An argument of the right size is refused if no correct program could mean it. */
class ArgumentTypeTest extends GpuSuite {
  private static final String SOURCE =
      """
      extern "C" __global__ void numbers(float *out, float f, double d, int i, long long l) {
        out[0] = f; out[1] = d; out[2] = i; out[3] = l;
      }

      extern "C" __global__ void point(float *out, const float *unread) { *out = unread != 0; }

      extern "C" __global__ void loose(float *out, const void *any, const char *bytes) { *out = 1; }
      """;

  /** Only a compiler can tell these parameters. */
  private static final String TYPES =
      """
      typedef float Real;
      struct Padded { char tag; double value; };
      extern "C" __global__ void typed(float4 *out, Real x, Padded padded, float2 pair) {
        *out = make_float4(x, padded.value, pair.x, pair.y);
      }
      """;

  private static final String PTX =
      """
      .version 7.0
      .target sm_75
      .address_size 64
      .visible .entry idle(.param .u64 out, .param .f32 x, .param .u32 n) { ret; }
      """;

  private Kernel numbers;
  private Kernel point;
  private Kernel loose;
  private MappedMemory out;

  @BeforeEach
  void prepare() {
    GpuModule module = keep(gpu.compile(SOURCE));
    numbers =
        SampleKernels.find(
            gpu,
            module,
            "numbers",
            call ->
                call.floats(0)
                    .put(call.getFloat(1))
                    .put((float) call.getDouble(2))
                    .put((float) call.getInt(3))
                    .put((float) call.getLong(4)));
    point =
        SampleKernels.find(
            gpu, module, "point", call -> call.floats(0).put(call.isNull(1) ? 0 : 1));
    loose = SampleKernels.find(gpu, module, "loose", call -> call.floats(0).put(1));
    out = mapped("out", 9, 9, 9, 9, 9);
  }

  private float[] run(Kernel kernel, Object... arguments) {
    stream.launch(kernel, ONE_THREAD, arguments);
    return Floats.read(out);
  }

  /** Asserts also that the launch revoked nothing and wrote nothing. */
  private void assertMistyped(Kernel kernel, List<?> arguments, String... causes) {
    ByteBuffer buffer = out.asByteBuffer().putFloat(0, 9);
    assertRefused(IllegalArgumentException.class, () -> run(kernel, arguments.toArray()), causes);
    stream.synchronize();
    assertThat(buffer.getFloat(0)).isEqualTo(9);
  }

  private static ByteBuffer bytes(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
  }

  @Test
  void anIntegerForAFloatIsRefusedWithBothTypes() {
    assertMistyped(
        numbers,
        List.of(out, 3, 1.0, 1, 1L),
        "\"numbers\" takes a float for argument 1",
        "the int 3",
        "3f");
    assertMistyped(numbers, List.of(out, -3, 1.0, 1, 1L), "the int -3", "NaN");
    assertMistyped(numbers, List.of(out, 1f, 3L, 1, 1L), "a double for argument 2", "the long 3");
    assertMistyped(numbers, List.of(out, 1f, out, 1, 1L), "a double for argument 2", "region");
  }

  @Test
  void aFloatForAnIntegerOrAPointerIsRefused() {
    assertMistyped(numbers, List.of(out, 1f, 1.0, 3f, 1L), "(int) for argument 3", "float 3.0");
    assertMistyped(numbers, List.of(out, 1f, 1.0, 1, 3.0), "argument 4", "the double 3.0");
    assertMistyped(point, List.of(out, 3.0), "a pointer", "argument 1", "the double 3.0");
  }

  @Test
  void zeroOfEitherTypePasses() {
    assertThat(run(numbers, out, 0, 0L, 0f, 0.0)).startsWith(0, 0, 0, 0);
    assertThat(run(point, out, 0L)).startsWith(0);
  }

  @Test
  void aFloatsOwnBitsPassAsAnInteger() {
    float infinity = Float.POSITIVE_INFINITY;
    for (float value :
        new float[] {
          1.5f, -0f, Float.MIN_NORMAL, -Float.MAX_VALUE, infinity, -infinity, Float.NaN
        }) {
      float[] seen =
          run(numbers, out, Float.floatToIntBits(value), Double.doubleToLongBits(value), 1, 1L);
      assertThat(List.of(seen[0], seen[1])).containsOnly(value);
    }
  }

  @Test
  void bytesOfTheRightSizePassForAnything() {
    byte[] f = bytes(4).putFloat(2).array();
    byte[] d = bytes(8).putDouble(3).array();
    byte[] i = bytes(4).putInt(4).array();
    byte[] l = bytes(8).putLong(5).array();
    assertThat(run(numbers, out, f, d, i, l)).startsWith(2, 3, 4, 5);
    assertThat(run(point, out, l)).startsWith(1);
  }

  @Test
  void aNumberForAPointerMustBeAnAddress() {
    assertMistyped(point, List.of(out, 4L), "a pointer (float const*)", "no address", "0L");
    assertMistyped(point, List.of(out, 1_000_000L), "the long 1000000", "no address");
    assertMistyped(point, List.of(out, -4L), "the long -4", "no address");
    MappedMemory lent = mapped("lent", 1);
    stream.lend(
        List.of(Use.read(lent)),
        loan -> {
          long address = loan.address(lent);
          assertThat(run(point, out, address)).startsWith(1);
          assertThat(run(point, out, address + Float.BYTES)).startsWith(1);
          assertMistyped(point, List.of(out, address + 1), "not aligned to 4 bytes");
        });
  }

  @Test
  void aRegionMustBeAlignedForItsPointer() {
    assertMistyped(
        point, List.of(out, out.slice(1, 8)), "float const*", "argument 1", "aligned to 4 bytes");
    assertThat(run(point, out, out.slice(4, 1))).startsWith(1);
    assertThat(run(loose, out, out.slice(1, 8), out.slice(3, 8))).startsWith(1);
  }

  @Test
  void aRecordedLaunchIsCheckedAtOnce() {
    assertRefused(
        IllegalArgumentException.class,
        () -> stream.record(() -> stream.launch(numbers, ONE_THREAD, out, 3, 1.0, 1, 1L)),
        "the int 3");
  }

  @Test
  void aTableIsForAPointerThatMayPointToPointers() {
    assertMistyped(point, List.of(out, List.of(out)), "a table", "pointer to pointers");
    assertMistyped(numbers, List.of(out, 1f, 1.0, 1, List.of(out)), "argument 4", "a table");
    assertMistyped(loose, List.of(out, out, List.of(out)), "argument 2", "a table");
    assertThat(run(loose, out, List.of(out), out)).startsWith(1);
  }

  @Test
  void typedefsStructsAndVectorsAreKnownToo() {
    assumeKernelsRun();
    Kernel typed = keep(gpu.compile(TYPES)).kernel("typed");
    byte[] padded = bytes(16).putDouble(8, 2).array();
    byte[] pair = bytes(8).putFloat(3).putFloat(4).array();
    assertMistyped(typed, List.of(out, 1, padded, pair), "a float for argument 1", "the int 1");
    assertMistyped(typed, List.of(out, 1f, new byte[9], pair), "Padded", "16 bytes", "padding");
    assertMistyped(typed, List.of(out.slice(4, 16), 1f, padded, pair), "float4", "16 bytes");
    assertThat(run(typed, out, 1f, padded, pair)).startsWith(1, 2, 3, 4);
    assertThat(run(typed, out, 5f, padded, bytes(8).put(pair).getLong(0))).startsWith(5, 2, 3, 4);
  }

  @Test
  void ptxTellsFloatsFromIntegersButNotFromPointers() {
    GpuModule module = keep(gpu.loadModule(PTX.getBytes(UTF_8)));
    Kernel idle = SampleKernels.find(gpu, module, "idle", call -> {});
    assertMistyped(idle, List.of(out, 3, 3), "a float", "argument 1", "the int 3");
    assertMistyped(idle, List.of(out, 3f, 3f), "an integer", "argument 2", "the float 3.0");
    for (Object first : List.of(3L, out.slice(1, 1), List.of(out))) {
      assertThat(run(idle, first, 3f, 3)).containsOnly(9);
    }
  }
}
