package dev.unibuf.interop;

import static org.bytedeco.cuda.global.cublas.cublasCreate_v2;
import static org.bytedeco.cuda.global.cublas.cublasDestroy_v2;
import static org.bytedeco.cuda.global.cublas.cublasSetStream_v2;
import static org.bytedeco.cuda.global.cublas.cublasSscal_v2;
import static org.bytedeco.cuda.global.cudart.cudaFree;
import static org.bytedeco.cuda.global.cudart.cudaMalloc;
import static org.bytedeco.cuda.global.cudart.cudaMemcpyAsync;
import static org.bytedeco.cuda.global.cudart.cudaMemcpyDeviceToHost;
import static org.bytedeco.cuda.global.cudart.cudaStreamCreate;
import static org.bytedeco.cuda.global.cudart.cudaStreamDestroy;
import static org.bytedeco.cuda.global.cudart.cudaStreamSynchronize;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.unibuf.AddressKind;
import dev.unibuf.Attach;
import dev.unibuf.Gpu;
import dev.unibuf.GpuStream;
import dev.unibuf.HostMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.Region;
import dev.unibuf.Use;
import dev.unibuf.WrappedMemory;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.bytedeco.cuda.cublas.cublasContext;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.Pointer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JavaCppTest extends CudaSuite {
  /** JavaCPP makes a pointer of a number only for a subclass. */
  private static final class Address extends Pointer {
    Address(long value) {
      address = value;
    }
  }

  private static cublasContext newHandle() {
    cublasContext handle = new cublasContext();
    check(cublasCreate_v2(handle));
    return handle;
  }

  private static void scale(cublasContext handle, GpuStream stream, Region x, float factor) {
    stream.lend(
        List.of(Use.readWrite(x)),
        loan -> {
          check(cublasSetStream_v2(handle, new CUstream_st(new Address(loan.streamHandle()))));
          try (FloatPointer alpha = new FloatPointer(1).put(factor)) {
            FloatPointer values = new FloatPointer(new Address(loan.address(x)));
            check(cublasSscal_v2(handle, 1, alpha, values, 1));
          }
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReadRightAfterTheirCublasCallSeesItsResult(boolean managed) {
    cublasContext handle = newHandle();
    try (HostMemory x = managed ? gpu.allocateManaged(4, Attach.GLOBAL) : gpu.allocateMapped(4)) {
      // The first round loads their kernel, which may wait for the card and so hide a missing wait.
      for (int round = 1; round <= 3; round++) {
        x.setFloat(0, (float) round);
        delay(stream);
        scale(handle, stream, x, 10);
        assertEquals(10f * round, x.getFloat(0));
      }
    } finally {
      check(cublasDestroy_v2(handle));
    }
  }

  @Test
  void theirPointerAndStreamCanBeWrappedAndOutliveTheWrappers() {
    Pointer memory = new Pointer();
    CUstream_st queue = new CUstream_st();
    check(cudaMalloc(memory, 8));
    check(cudaStreamCreate(queue));
    assertEquals(AddressKind.DEVICE, gpu.kindOf(memory.address()));
    try (WrappedMemory x = gpu.wrapMemory(memory.address(), 8);
        GpuStream theirs = gpu.wrapStream(queue.address())) {
      delay(stream);
      stream.upload(new float[] {3, 4}, x);
      theirs.blas().sscal(2, 2, x, 1);
      assertEquals(100, stream.blas().sdot(2, x, 1, x, 1));
    }
    gpu.trim();
    try (FloatPointer host = new FloatPointer(2)) {
      assertEquals(AddressKind.UNKNOWN, gpu.kindOf(host.address()));
      check(cudaMemcpyAsync(host, memory, 8, cudaMemcpyDeviceToHost, queue));
      check(cudaStreamSynchronize(queue));
      assertEquals(8, host.get(1));
    }
    check(cudaStreamDestroy(queue));
    check(cudaFree(memory));
  }

  @ParameterizedTest
  @ValueSource(strings = {"theirs", "ours"})
  void mappedMemoryWorksWhoeverMakesTheContext(String first, @TempDir Path folder)
      throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(EitherOrder.class.getName(), first));
    Path log = folder.resolve("log");
    Process child =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      assertTrue(child.waitFor(50, TimeUnit.SECONDS), "the JVM has ended");
      String output = Files.readString(log);
      assertEquals(0, child.exitValue(), output);
      assertTrue(output.contains("x is 30.0"), output);
    } finally {
      child.destroyForcibly();
    }
  }

  /** Runs in a JVM of its own, which has no context yet. */
  static final class EitherOrder {
    private EitherOrder() {}

    public static void main(String[] arguments) {
      cublasContext early = arguments[0].equals("theirs") ? newHandle() : null;
      try (Gpu gpu = open();
          MappedMemory x = gpu.allocateMapped(Float.BYTES)) {
        cublasContext handle = early == null ? newHandle() : early;
        x.setFloat(0, 2);
        scale(handle, gpu.stream(), x, 3);
        gpu.stream().blas().sscal(1, 5, x, 1);
        System.out.println("x is " + x.getFloat(0));
        check(cublasDestroy_v2(handle));
      }
    }
  }
}
