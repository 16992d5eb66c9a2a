package dev.unibuf.benchmarks;

import static dev.unibuf.benchmarks.JavaCpp.ok;
import static dev.unibuf.benchmarks.ServerLoad.CAPACITY;
import static dev.unibuf.benchmarks.ServerLoad.WIDTH;
import static org.bytedeco.cuda.global.cublas.CUBLAS_OP_N;
import static org.bytedeco.cuda.global.cublas.cublasCreate_v2;
import static org.bytedeco.cuda.global.cublas.cublasSetStream_v2;
import static org.bytedeco.cuda.global.cublas.cublasSgemm_v2;
import static org.bytedeco.cuda.global.cudart.cudaEventCreateWithFlags;
import static org.bytedeco.cuda.global.cudart.cudaEventDisableTiming;
import static org.bytedeco.cuda.global.cudart.cudaEventRecord;
import static org.bytedeco.cuda.global.cudart.cudaEventSynchronize;

import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.bytedeco.cuda.cublas.cublasContext;
import org.bytedeco.cuda.cudart.CUevent_st;
import org.bytedeco.javacpp.FloatPointer;
import org.jspecify.annotations.Nullable;

/**
 * {@link dev.unibuf.examples.BatchingServer} on JavaCPP, step for step, with pinned memory and an
 * event for each batch. It has no guards, and lasts until its worker ends.
 */
final class JavaCppServer {
  private final JavaCpp cuda = new JavaCpp();
  private final cublasContext blas = new cublasContext();
  private final FloatPointer one = new FloatPointer(1).put(1f);
  private final FloatPointer zero = new FloatPointer(1).put(0f);
  private final FloatPointer weights = JavaCpp.device(WIDTH * WIDTH);
  private final FloatPointer rowsOnCard = JavaCpp.device(CAPACITY * WIDTH);
  private final Batch[] batches = {new Batch(), new Batch(), new Batch()};

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition hasRoom = lock.newCondition();
  private final Condition hasRows = lock.newCondition();
  private int filling;

  private static final class Batch {
    final FloatPointer rows = JavaCpp.pinned(CAPACITY * WIDTH);
    final FloatPointer products = JavaCpp.pinned(CAPACITY * WIDTH);
    final FloatBuffer rowBuffer = rows.asBuffer();
    final FloatBuffer productBuffer = products.asBuffer();
    final CUevent_st done = new CUevent_st();
    final List<CompletableFuture<float[]>> futures = new ArrayList<>(CAPACITY);
    final Semaphore filled = new Semaphore(0);

    Batch() {
      ok(cudaEventCreateWithFlags(done, cudaEventDisableTiming));
    }
  }

  JavaCppServer() {
    ok(cublasCreate_v2(blas));
    ok(cublasSetStream_v2(blas, cuda.stream));
    cuda.copy(weights, Fixtures.keep(new FloatPointer(ServerLoad.matrix())), WIDTH * WIDTH);
    new Thread(this::dispatch, "dispatcher").start();
  }

  CompletableFuture<float[]> submit(float[] row) {
    CompletableFuture<float[]> future = new CompletableFuture<>();
    Batch batch;
    int slot;
    lock.lock();
    try {
      while (batches[filling].futures.size() == CAPACITY) {
        hasRoom.awaitUninterruptibly();
      }
      batch = batches[filling];
      slot = batch.futures.size();
      batch.futures.add(future);
      hasRows.signal();
    } finally {
      lock.unlock();
    }
    batch.rowBuffer.put(slot * WIDTH, row);
    batch.filled.release();
    return future;
  }

  private void dispatch() {
    Batch running = null;
    while (true) {
      Batch next = take(running == null);
      if (next != null) {
        multiply(next);
      }
      if (running != null) {
        answer(running);
      }
      running = next;
    }
  }

  private @Nullable Batch take(boolean waitForRows) {
    lock.lock();
    try {
      Batch batch = batches[filling];
      while (waitForRows && batch.futures.isEmpty()) {
        hasRows.awaitUninterruptibly();
      }
      if (batch.futures.isEmpty()) {
        return null;
      }
      filling = (filling + 1) % batches.length;
      hasRoom.signalAll();
      return batch;
    } finally {
      lock.unlock();
    }
  }

  private void multiply(Batch batch) {
    int count = batch.futures.size();
    batch.filled.acquireUninterruptibly(count);
    cuda.copy(rowsOnCard, batch.rows, count * WIDTH);
    ok(
        cublasSgemm_v2(
            blas,
            CUBLAS_OP_N,
            CUBLAS_OP_N,
            WIDTH,
            count,
            WIDTH,
            one,
            weights,
            WIDTH,
            rowsOnCard,
            WIDTH,
            zero,
            batch.products,
            WIDTH));
    ok(cudaEventRecord(batch.done, cuda.stream));
  }

  private static void answer(Batch batch) {
    ok(cudaEventSynchronize(batch.done));
    batch.productBuffer.rewind();
    for (CompletableFuture<float[]> future : batch.futures) {
      float[] product = new float[WIDTH];
      batch.productBuffer.get(product);
      future.complete(product);
    }
    batch.futures.clear();
  }
}
