package dev.unibuf.benchmarks;

import static dev.unibuf.benchmarks.Samples.BLOCK;
import static jcuda.driver.JCudaDriver.cuCtxSetCurrent;
import static jcuda.driver.JCudaDriver.cuDeviceGet;
import static jcuda.driver.JCudaDriver.cuDevicePrimaryCtxRetain;
import static jcuda.driver.JCudaDriver.cuInit;
import static jcuda.driver.JCudaDriver.cuLaunchKernel;
import static jcuda.driver.JCudaDriver.cuMemAlloc;
import static jcuda.driver.JCudaDriver.cuMemFree;
import static jcuda.driver.JCudaDriver.cuMemcpyDtoH;
import static jcuda.driver.JCudaDriver.cuMemcpyHtoD;
import static jcuda.driver.JCudaDriver.cuModuleGetFunction;
import static jcuda.driver.JCudaDriver.cuModuleLoad;
import static jcuda.driver.JCudaDriver.cuStreamCreate;
import static jcuda.driver.JCudaDriver.cuStreamSynchronize;
import static jcuda.driver.JCudaDriver.setExceptionsEnabled;

import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;
import jcuda.driver.CUstream;
import jcuda.driver.CUstream_flags;

/** JCuda's side of the launch row. Its copies are the same driver calls as JavaCPP's. */
final class JCudaTrials {
  private final CUstream stream = new CUstream();
  private final CUmodule module = new CUmodule();

  JCudaTrials() {
    setExceptionsEnabled(true);
    cuInit(0);
    CUdevice device = new CUdevice();
    CUcontext context = new CUcontext();
    cuDeviceGet(device, 0);
    cuDevicePrimaryCtxRetain(context, device);
    cuCtxSetCurrent(context);
    cuStreamCreate(stream, CUstream_flags.CU_STREAM_NON_BLOCKING);
    cuModuleLoad(module, Samples.kernels().toString());
  }

  Trial open(String name, int size) {
    if (!name.equals("launch-wait")) {
      throw new IllegalArgumentException("JCuda has no trial " + name);
    }
    CUfunction add = new CUfunction();
    cuModuleGetFunction(add, module, "add");
    CUdeviceptr sum = samples();
    Pointer arguments =
        Pointer.to(
            Pointer.to(samples()),
            Pointer.to(samples()),
            Pointer.to(sum),
            Pointer.to(new int[] {BLOCK}));
    return new Timed(
        () -> {
          cuLaunchKernel(add, 1, 1, 1, BLOCK, 1, 1, 0, stream, arguments, null);
          cuStreamSynchronize(stream);
        },
        () -> {
          float[] result = new float[BLOCK];
          cuMemcpyDtoH(Pointer.to(result), sum, 4 * BLOCK);
          Trial.require(result[BLOCK - 1] == 2 * Samples.at(BLOCK - 1), "add");
        });
  }

  private static CUdeviceptr samples() {
    CUdeviceptr memory = new CUdeviceptr();
    cuMemAlloc(memory, 4 * BLOCK);
    Fixtures.keep(() -> cuMemFree(memory));
    cuMemcpyHtoD(memory, Pointer.to(Samples.array(BLOCK)), 4 * BLOCK);
    return memory;
  }
}
