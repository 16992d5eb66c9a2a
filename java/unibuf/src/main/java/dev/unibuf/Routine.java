package dev.unibuf;

import java.util.Objects;

/** One BLAS call in the making. Each family of routines is laid out here once, for all types. */
final class Routine {
  /** The families, in the order of the bridge's table. */
  enum Family {
    DOT,
    NRM2,
    ASUM,
    IAMAX,
    AXPY,
    SCAL,
    COPY,
    GEMV,
    GEMM,
    GEMM_STRIDED_BATCHED
  }

  /** The types of the inputs, in the order of the bridge's table. */
  enum Input {
    FLOAT,
    DOUBLE,
    FLOAT16,
    BFLOAT16
  }

  private final GpuStream stream;
  private final Operation operation;

  Routine(GpuStream stream, String name, Family family, Input input, boolean rowMajor) {
    this.stream = stream;
    this.operation =
        new Operation(stream, name)
            .word(Native.code(family, "family"))
            .word(Native.code(input, "input"))
            .flag(rowMajor);
  }

  Routine counts(long... counts) {
    for (long count : counts) {
      operation.word(count);
    }
    return this;
  }

  Routine scale(double factor) {
    operation.number(factor);
    return this;
  }

  Routine vector(String name, Region region, long increment) {
    operation.region(region, name).word(increment);
    return this;
  }

  Routine matrix(String name, Region region, Transpose transpose, long ld, long stride) {
    Objects.requireNonNull(transpose, "transpose");
    operation.region(region, name).flag(transpose == Transpose.YES).word(ld).word(stride);
    return this;
  }

  void queue() {
    operation.run(Native::blas);
  }

  /** Queues a reduction that writes its result to a region. */
  void into(Region result) {
    operation.flag(true).region(result, "result").run(Native::blas);
  }

  /** Queues a reduction, waits for it, and returns the bits of its result. */
  long toBits() {
    long wait = operation.flag(false).run(Native::blas);
    try {
      new Waiter(stream.gpu, Waiter.FOREVER).poll(wait);
      return Native.scalarOf(wait);
    } finally {
      Native.endWait(wait);
    }
  }

  /** Every platform that CUDA runs on is little-endian, so a float is the low half. */
  float toFloat() {
    return Float.intBitsToFloat((int) toBits());
  }

  double toDouble() {
    return Double.longBitsToDouble(toBits());
  }
}
