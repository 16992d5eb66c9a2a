package dev.unibuf;

import dev.unibuf.Routine.Family;
import dev.unibuf.Routine.Input;
import java.util.Objects;

/**
 * BLAS on one stream, with cuBLAS's names and argument order. Counts, increments and leading
 * dimensions are in elements. cuBLAS is loaded by the first call.
 *
 * <p>An operand starts at its region's first byte, and claims only the range that its dimensions
 * reach. A vector with a negative increment starts at its far end. A count of zero is allowed. If
 * {@code beta} is zero, what the output held does not matter.
 *
 * <p>Every call is checked before anything is queued. Beside what {@link GpuStream} throws, it
 * throws
 *
 * <ul>
 *   <li>{@link IndexOutOfBoundsException} if an operand reaches past its region;
 *   <li>{@link IllegalArgumentException} for a negative count, a zero increment, a leading
 *       dimension that is too small, a region not aligned to its elements, or an output that
 *       overlaps an input;
 *   <li>{@link GpuUnavailableException} if cuBLAS cannot be loaded.
 * </ul>
 */
public final class Blas {
  private final GpuStream stream;
  private final boolean rowMajor;

  Blas(GpuStream stream, boolean rowMajor) {
    this.stream = stream;
    this.rowMajor = rowMajor;
  }

  /**
   * Returns BLAS on the same stream for matrices stored row after row, as in C and Java. A leading
   * dimension is then the distance between rows.
   */
  public Blas rowMajor() {
    return new Blas(stream, true);
  }

  /** Waits for, and returns, the dot product of two {@code float} vectors. */
  public float sdot(long n, Region x, long incx, Region y, long incy) {
    return onVector("sdot", Family.DOT, Input.FLOAT, n, x, incx).vector("y", y, incy).toFloat();
  }

  /**
   * Like {@link #sdot(long, Region, long, Region, long)}, but does not wait: it writes a {@code
   * float} to {@code result}.
   */
  public void sdot(long n, Region x, long incx, Region y, long incy, Region result) {
    onVector("sdot", Family.DOT, Input.FLOAT, n, x, incx).vector("y", y, incy).into(result);
  }

  /** Waits for, and returns, the dot product of two {@code double} vectors. */
  public double ddot(long n, Region x, long incx, Region y, long incy) {
    return onVector("ddot", Family.DOT, Input.DOUBLE, n, x, incx).vector("y", y, incy).toDouble();
  }

  /**
   * Like {@link #ddot(long, Region, long, Region, long)}, but does not wait: it writes a {@code
   * double} to {@code result}.
   */
  public void ddot(long n, Region x, long incx, Region y, long incy, Region result) {
    onVector("ddot", Family.DOT, Input.DOUBLE, n, x, incx).vector("y", y, incy).into(result);
  }

  /** Waits for, and returns, the Euclidean norm of a {@code float} vector. */
  public float snrm2(long n, Region x, long incx) {
    return onVector("snrm2", Family.NRM2, Input.FLOAT, n, x, incx).toFloat();
  }

  /**
   * Like {@link #snrm2(long, Region, long)}, but does not wait: it writes a {@code float} to {@code
   * result}.
   */
  public void snrm2(long n, Region x, long incx, Region result) {
    onVector("snrm2", Family.NRM2, Input.FLOAT, n, x, incx).into(result);
  }

  /** Waits for, and returns, the Euclidean norm of a {@code double} vector. */
  public double dnrm2(long n, Region x, long incx) {
    return onVector("dnrm2", Family.NRM2, Input.DOUBLE, n, x, incx).toDouble();
  }

  /**
   * Like {@link #dnrm2(long, Region, long)}, but does not wait: it writes a {@code double} to
   * {@code result}.
   */
  public void dnrm2(long n, Region x, long incx, Region result) {
    onVector("dnrm2", Family.NRM2, Input.DOUBLE, n, x, incx).into(result);
  }

  /** Waits for, and returns, the sum of the magnitudes of a {@code float} vector. */
  public float sasum(long n, Region x, long incx) {
    return onVector("sasum", Family.ASUM, Input.FLOAT, n, x, incx).toFloat();
  }

  /**
   * Like {@link #sasum(long, Region, long)}, but does not wait: it writes a {@code float} to {@code
   * result}.
   */
  public void sasum(long n, Region x, long incx, Region result) {
    onVector("sasum", Family.ASUM, Input.FLOAT, n, x, incx).into(result);
  }

  /** Waits for, and returns, the sum of the magnitudes of a {@code double} vector. */
  public double dasum(long n, Region x, long incx) {
    return onVector("dasum", Family.ASUM, Input.DOUBLE, n, x, incx).toDouble();
  }

  /**
   * Like {@link #dasum(long, Region, long)}, but does not wait: it writes a {@code double} to
   * {@code result}.
   */
  public void dasum(long n, Region x, long incx, Region result) {
    onVector("dasum", Family.ASUM, Input.DOUBLE, n, x, incx).into(result);
  }

  /**
   * Waits for, and returns, the position, counted from 1, of the first largest magnitude in a
   * {@code float} vector, or 0 if it is empty. The increment must be positive.
   */
  public long isamax(long n, Region x, long incx) {
    return onVector("isamax", Family.IAMAX, Input.FLOAT, n, x, incx).toBits();
  }

  /**
   * Like {@link #isamax(long, Region, long)}, but does not wait: it writes a {@code long} to {@code
   * result}.
   */
  public void isamax(long n, Region x, long incx, Region result) {
    onVector("isamax", Family.IAMAX, Input.FLOAT, n, x, incx).into(result);
  }

  /**
   * Waits for, and returns, the position, counted from 1, of the first largest magnitude in a
   * {@code double} vector, or 0 if it is empty. The increment must be positive.
   */
  public long idamax(long n, Region x, long incx) {
    return onVector("idamax", Family.IAMAX, Input.DOUBLE, n, x, incx).toBits();
  }

  /**
   * Like {@link #idamax(long, Region, long)}, but does not wait: it writes a {@code long} to {@code
   * result}.
   */
  public void idamax(long n, Region x, long incx, Region result) {
    onVector("idamax", Family.IAMAX, Input.DOUBLE, n, x, incx).into(result);
  }

  /** Queues {@code y += alpha * x} on {@code float} vectors. */
  public void saxpy(long n, float alpha, Region x, long incx, Region y, long incy) {
    onVector("saxpy", Family.AXPY, Input.FLOAT, n, x, incx)
        .vector("y", y, incy)
        .scale(alpha)
        .queue();
  }

  /** Queues {@code y += alpha * x} on {@code double} vectors. */
  public void daxpy(long n, double alpha, Region x, long incx, Region y, long incy) {
    onVector("daxpy", Family.AXPY, Input.DOUBLE, n, x, incx)
        .vector("y", y, incy)
        .scale(alpha)
        .queue();
  }

  /** Queues {@code x *= alpha} on a {@code float} vector. */
  public void sscal(long n, float alpha, Region x, long incx) {
    onVector("sscal", Family.SCAL, Input.FLOAT, n, x, incx).scale(alpha).queue();
  }

  /** Queues {@code x *= alpha} on a {@code double} vector. */
  public void dscal(long n, double alpha, Region x, long incx) {
    onVector("dscal", Family.SCAL, Input.DOUBLE, n, x, incx).scale(alpha).queue();
  }

  /** Queues {@code y = x} on {@code float} vectors. */
  public void scopy(long n, Region x, long incx, Region y, long incy) {
    onVector("scopy", Family.COPY, Input.FLOAT, n, x, incx).vector("y", y, incy).queue();
  }

  /** Queues {@code y = x} on {@code double} vectors. */
  public void dcopy(long n, Region x, long incx, Region y, long incy) {
    onVector("dcopy", Family.COPY, Input.DOUBLE, n, x, incx).vector("y", y, incy).queue();
  }

  /**
   * Queues {@code y = alpha * op(a) * x + beta * y} in {@code float}, where {@code a} is m by n.
   */
  public void sgemv(
      Transpose trans,
      long m,
      long n,
      float alpha,
      Region a,
      long lda,
      Region x,
      long incx,
      float beta,
      Region y,
      long incy) {
    gemv("sgemv", Input.FLOAT, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
  }

  /**
   * Queues {@code y = alpha * op(a) * x + beta * y} in {@code double}, where {@code a} is m by n.
   */
  public void dgemv(
      Transpose trans,
      long m,
      long n,
      double alpha,
      Region a,
      long lda,
      Region x,
      long incx,
      double beta,
      Region y,
      long incy) {
    gemv("dgemv", Input.DOUBLE, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
  }

  /**
   * Queues {@code c = alpha * op(a) * op(b) + beta * c} in {@code float}, where {@code op(a)} is m
   * by k and {@code op(b)} is k by n.
   */
  public void sgemm(
      Transpose ta,
      Transpose tb,
      long m,
      long n,
      long k,
      float alpha,
      Region a,
      long lda,
      Region b,
      long ldb,
      float beta,
      Region c,
      long ldc) {
    gemm(
        routine("sgemm", Family.GEMM, Input.FLOAT),
        ta,
        tb,
        m,
        n,
        k,
        alpha,
        a,
        lda,
        0,
        b,
        ldb,
        0,
        beta,
        c,
        ldc,
        0,
        1);
  }

  /**
   * Queues {@code c = alpha * op(a) * op(b) + beta * c} in {@code double}, where {@code op(a)} is m
   * by k and {@code op(b)} is k by n.
   */
  public void dgemm(
      Transpose ta,
      Transpose tb,
      long m,
      long n,
      long k,
      double alpha,
      Region a,
      long lda,
      Region b,
      long ldb,
      double beta,
      Region c,
      long ldc) {
    gemm(
        routine("dgemm", Family.GEMM, Input.DOUBLE),
        ta,
        tb,
        m,
        n,
        k,
        alpha,
        a,
        lda,
        0,
        b,
        ldb,
        0,
        beta,
        c,
        ldc,
        0,
        1);
  }

  /**
   * Like {@link #sgemm}, but {@code a} and {@code b} hold 16-bit numbers. The sums and {@code c}
   * are {@code float}.
   */
  public void sgemmEx(
      HalfFormat inputs,
      Transpose ta,
      Transpose tb,
      long m,
      long n,
      long k,
      float alpha,
      Region a,
      long lda,
      Region b,
      long ldb,
      float beta,
      Region c,
      long ldc) {
    Input input =
        Objects.requireNonNull(inputs, "inputs") == HalfFormat.FLOAT16
            ? Input.FLOAT16
            : Input.BFLOAT16;
    gemm(
        routine("sgemmEx", Family.GEMM, input),
        ta,
        tb,
        m,
        n,
        k,
        alpha,
        a,
        lda,
        0,
        b,
        ldb,
        0,
        beta,
        c,
        ldc,
        0,
        1);
  }

  /**
   * Queues {@code batchCount} of {@link #sgemm}, on matrices that lie a stride of elements apart.
   * An input's stride may be 0, which uses one matrix for all.
   */
  public void sgemmStridedBatched(
      Transpose ta,
      Transpose tb,
      long m,
      long n,
      long k,
      float alpha,
      Region a,
      long lda,
      long strideA,
      Region b,
      long ldb,
      long strideB,
      float beta,
      Region c,
      long ldc,
      long strideC,
      long batchCount) {
    gemm(
        routine("sgemmStridedBatched", Family.GEMM_STRIDED_BATCHED, Input.FLOAT),
        ta,
        tb,
        m,
        n,
        k,
        alpha,
        a,
        lda,
        strideA,
        b,
        ldb,
        strideB,
        beta,
        c,
        ldc,
        strideC,
        batchCount);
  }

  /**
   * Queues {@code batchCount} of {@link #dgemm}, on matrices that lie a stride of elements apart.
   * An input's stride may be 0, which uses one matrix for all.
   */
  public void dgemmStridedBatched(
      Transpose ta,
      Transpose tb,
      long m,
      long n,
      long k,
      double alpha,
      Region a,
      long lda,
      long strideA,
      Region b,
      long ldb,
      long strideB,
      double beta,
      Region c,
      long ldc,
      long strideC,
      long batchCount) {
    gemm(
        routine("dgemmStridedBatched", Family.GEMM_STRIDED_BATCHED, Input.DOUBLE),
        ta,
        tb,
        m,
        n,
        k,
        alpha,
        a,
        lda,
        strideA,
        b,
        ldb,
        strideB,
        beta,
        c,
        ldc,
        strideC,
        batchCount);
  }

  private Routine routine(String name, Family family, Input input) {
    return new Routine(stream, name, family, input, rowMajor);
  }

  private Routine onVector(String name, Family family, Input input, long n, Region x, long incx) {
    return routine(name, family, input).counts(n).vector("x", x, incx);
  }

  private void gemv(
      String name,
      Input input,
      Transpose trans,
      long m,
      long n,
      double alpha,
      Region a,
      long lda,
      Region x,
      long incx,
      double beta,
      Region y,
      long incy) {
    routine(name, Family.GEMV, input)
        .counts(m, n)
        .scale(alpha)
        .matrix("a", a, trans, lda, 0)
        .vector("x", x, incx)
        .scale(beta)
        .vector("y", y, incy)
        .queue();
  }

  private static void gemm(
      Routine routine,
      Transpose ta,
      Transpose tb,
      long m,
      long n,
      long k,
      double alpha,
      Region a,
      long lda,
      long strideA,
      Region b,
      long ldb,
      long strideB,
      double beta,
      Region c,
      long ldc,
      long strideC,
      long batchCount) {
    routine
        .counts(m, n, k, batchCount)
        .scale(alpha)
        .matrix("a", a, ta, lda, strideA)
        .matrix("b", b, tb, ldb, strideB)
        .scale(beta)
        .matrix("c", c, Transpose.NO, ldc, strideC)
        .queue();
  }
}
