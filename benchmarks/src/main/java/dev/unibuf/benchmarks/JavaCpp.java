package dev.unibuf.benchmarks;

import static org.bytedeco.cuda.global.cudart.cuLaunchKernel;
import static org.bytedeco.cuda.global.cudart.cuModuleGetFunction;
import static org.bytedeco.cuda.global.cudart.cuModuleLoad;
import static org.bytedeco.cuda.global.cudart.cudaFree;
import static org.bytedeco.cuda.global.cudart.cudaFreeHost;
import static org.bytedeco.cuda.global.cudart.cudaMalloc;
import static org.bytedeco.cuda.global.cudart.cudaMallocHost;
import static org.bytedeco.cuda.global.cudart.cudaMemcpyAsync;
import static org.bytedeco.cuda.global.cudart.cudaMemcpyDefault;
import static org.bytedeco.cuda.global.cudart.cudaStreamCreateWithFlags;
import static org.bytedeco.cuda.global.cudart.cudaStreamNonBlocking;
import static org.bytedeco.cuda.global.cudart.cudaStreamSynchronize;

import java.util.ArrayList;
import java.util.List;
import org.bytedeco.cuda.cudart.CUfunc_st;
import org.bytedeco.cuda.cudart.CUmod_st;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;

/** One stream through JavaCPP's CUDA presets, with every status checked. */
final class JavaCpp {
  final CUstream_st stream = new CUstream_st();

  JavaCpp() {
    ok(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
  }

  static void ok(int status) {
    if (status != 0) {
      throw new IllegalStateException("CUDA status " + status);
    }
  }

  static FloatPointer device(int floats) {
    FloatPointer memory = new FloatPointer();
    ok(cudaMalloc(memory, 4L * floats));
    Fixtures.keep(() -> ok(cudaFree(memory)));
    return memory;
  }

  static FloatPointer pinned(int floats) {
    FloatPointer memory = new FloatPointer();
    ok(cudaMallocHost(memory, 4L * floats));
    Fixtures.keep(() -> ok(cudaFreeHost(memory)));
    return memory.capacity(floats);
  }

  void copy(Pointer target, Pointer source, int floats) {
    ok(cudaMemcpyAsync(target, source, 4L * floats, cudaMemcpyDefault, stream));
  }

  void synchronize() {
    ok(cudaStreamSynchronize(stream));
  }

  /** Returns a launch over {@code count} elements, whose arguments are laid out only once. */
  Runnable launcher(String name, int count, Pointer... vectors) {
    CUmod_st module = new CUmod_st();
    CUfunc_st kernel = new CUfunc_st();
    ok(cuModuleLoad(module, Samples.kernels().toString()));
    ok(cuModuleGetFunction(kernel, module, name));
    List<Pointer> values = new ArrayList<>();
    for (Pointer vector : vectors) {
      values.add(Fixtures.keep(new LongPointer(1).put(vector.address())));
    }
    values.add(Fixtures.keep(new IntPointer(1).put(count)));
    PointerPointer<Pointer> arguments = new PointerPointer<>(values.toArray(Pointer[]::new));
    int blocks = Samples.blocks(count);
    return () ->
        ok(cuLaunchKernel(kernel, blocks, 1, 1, Samples.BLOCK, 1, 1, 0, stream, arguments, null));
  }
}
