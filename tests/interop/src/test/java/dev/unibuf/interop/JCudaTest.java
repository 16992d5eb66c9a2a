package dev.unibuf.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.unibuf.GpuStream;
import dev.unibuf.MappedMemory;
import dev.unibuf.Use;
import java.lang.reflect.Method;
import java.util.List;
import jcuda.NativePointerObject;
import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;
import jcuda.jcublas.JCublas2;
import jcuda.jcublas.cublasHandle;
import jcuda.runtime.JCuda;
import jcuda.runtime.cudaStream_t;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** JCuda makes no stream of a number, so its own stream is wrapped, and then lent back to it. */
class JCudaTest extends CudaSuite {
  private static long handleOf(CUstream stream) throws ReflectiveOperationException {
    Method hidden = NativePointerObject.class.getDeclaredMethod("getNativePointer");
    hidden.setAccessible(true);
    return (long) hidden.invoke(stream);
  }

  private interface Call {
    int queue(CUdeviceptr x, CUstream stream);
  }

  /** Has JCuda work on a float that holds 2, and returns what the host reads right after. */
  private float afterTheirWork(Call call) throws ReflectiveOperationException {
    CUstream queue = new CUstream();
    check(JCudaDriver.cuStreamCreate(queue, 0));
    try (GpuStream theirs = gpu.wrapStream(handleOf(queue));
        MappedMemory x = gpu.allocateMapped(Float.BYTES)) {
      x.setFloat(0, 2);
      delay(theirs);
      theirs.lend(
          List.of(Use.readWrite(x)),
          loan -> check(call.queue(new CUdeviceptr().withByteOffset(loan.address(x)), queue)));
      return x.getFloat(0);
    } finally {
      gpu.trim();
      check(JCudaDriver.cuStreamDestroy(queue));
    }
  }

  @BeforeEach
  void makeTheContextCurrent() {
    check(JCuda.cudaSetDevice(0));
  }

  @Test
  void aReadRightAfterTheirDriverCallSeesItsResult() throws ReflectiveOperationException {
    int seven = Float.floatToIntBits(7);
    assertEquals(7, afterTheirWork((x, queue) -> JCudaDriver.cuMemsetD32Async(x, seven, 1, queue)));
  }

  @Test
  void aReadRightAfterTheirCublasCallSeesItsResult() throws ReflectiveOperationException {
    cublasHandle handle = new cublasHandle();
    try {
      check(JCublas2.cublasCreate(handle));
    } catch (UnsatisfiedLinkError e) {
      abort("JCublas needs cuBLAS 12: " + e.getMessage());
    }
    Call scale =
        (x, queue) -> {
          check(JCublas2.cublasSetStream(handle, new cudaStream_t(queue)));
          return JCublas2.cublasSscal(handle, 1, Pointer.to(new float[] {10}), x, 1);
        };
    assertEquals(20, afterTheirWork(scale));
    check(JCublas2.cublasDestroy(handle));
  }
}
