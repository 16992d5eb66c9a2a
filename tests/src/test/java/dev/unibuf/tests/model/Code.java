package dev.unibuf.tests.model;

import dev.unibuf.Gpu;
import dev.unibuf.GpuModule;
import dev.unibuf.Kernel;
import dev.unibuf.KernelCall;
import dev.unibuf.UnsupportedFeatureException;
import dev.unibuf.tests.support.SampleKernels;
import java.nio.ByteBuffer;
import java.util.List;

/** One module, with its kernels and what the model knows of its variable. */
final class Code {
  private static final int VARIABLE_BYTES = 128;

  /** One thread does all, in order, so the result is defined where two regions overlap. */
  private static final String SOURCE =
      """
      typedef volatile unsigned char Byte;
      __device__ __align__(8) unsigned char stored[BYTES];

      extern "C" __global__ void mix(const Byte* in, Byte* out, int n, int salt) {
        for (int i = 0; i < n; i++) out[i] = 3 * in[i] + out[i] + salt;
      }

      extern "C" __global__ void mixRows(Byte* const* rows, int last, int n, int salt) {
        for (int i = 0; i < n; i++) rows[last][i] = 3 * rows[0][i] + rows[last][i] + salt;
      }

      extern "C" __global__ void replace(const Byte* in, Byte* out, int n, int salt) {
        for (int i = 0; i < n; i++) out[i] = 3 * in[i] + salt;
      }

      extern "C" __global__ void mixStored(int from, Byte* out, int n, int salt) {
        const Byte* in = stored + from;
        for (int i = 0; i < n; i++) out[i] = 3 * in[i] + out[i] + salt;
      }
      """;

  /** The simulator has none without a C++ compiler. */
  static final boolean HAS_VARIABLES = hasVariables();

  final GpuModule module;
  final Kernel mix;
  final Kernel mixRows;
  final Kernel replace;

  /** It has no stand-in, which could not reach the variable. */
  final Kernel mixStored;

  /** It is open for as long as the module is, and is asked for only when a call names it. */
  final Cell variable;

  private Code(Gpu gpu, GpuModule module) {
    this.module = module;
    mix = SampleKernels.find(gpu, module, "mix", call -> mix(call.bytes(0), call.bytes(1), call));
    mixRows = SampleKernels.find(gpu, module, "mixRows", Code::mixRows);
    replace = SampleKernels.find(gpu, module, "replace", Code::replace);
    mixStored = module.kernel("mixStored");
    variable = new Cell(gpu, "stored", VARIABLE_BYTES, () -> module.global("stored"));
  }

  private static boolean hasVariables() {
    try (Rig rig = new Rig(0)) {
      return compile(rig.gpu).variable.region().byteSize() == VARIABLE_BYTES;
    } catch (UnsupportedFeatureException e) {
      return false;
    }
  }

  static Code compile(Gpu gpu) {
    return new Code(gpu, gpu.compile(SOURCE, "-DBYTES=" + VARIABLE_BYTES));
  }

  static Code load(Gpu gpu, byte[] image) {
    return new Code(gpu, gpu.loadModule(image));
  }

  boolean isOpen() {
    return variable.open;
  }

  static int mix(int in, int out, int salt) {
    return (3 * in + out + salt) & 0xFF;
  }

  private static void replace(KernelCall call) {
    for (int i = 0; i < call.getInt(2); i++) {
      call.bytes(1).put(i, (byte) mix(call.bytes(0).get(i), 0, call.getInt(3)));
    }
  }

  private static void mixRows(KernelCall call) {
    List<ByteBuffer> rows = call.rows(0);
    mix(rows.get(0), rows.get(call.getInt(1)), call);
  }

  private static void mix(ByteBuffer in, ByteBuffer out, KernelCall call) {
    int n = call.getInt(2);
    int salt = call.getInt(3);
    for (int i = 0; i < n; i++) {
      out.put(i, (byte) mix(in.get(i), out.get(i), salt));
    }
  }
}
