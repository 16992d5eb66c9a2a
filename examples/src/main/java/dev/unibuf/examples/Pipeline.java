package dev.unibuf.examples;

import dev.unibuf.Backend;
import dev.unibuf.DeviceMemory;
import dev.unibuf.Gpu;
import dev.unibuf.GpuEvent;
import dev.unibuf.GpuStream;
import dev.unibuf.HostView;
import dev.unibuf.Kernel;
import dev.unibuf.LaunchShape;
import dev.unibuf.MappedMemory;
import dev.unibuf.Use;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Locale;

/**
 * Streams a file through two mapped buffers to a kernel. The host fills one while the GPU works on
 * the other, with no event to record or wait for: opening a view does that.
 *
 * <p>{@code Pipeline compare [CHUNKS]} makes the two stages equally long, and times the pipeline
 * against the same stages in turn.
 */
public final class Pipeline {
  private static final int INTS = 1 << 20;
  private static final long CHUNK_BYTES = (long) INTS * Integer.BYTES;
  private static final int RUNS = 9;
  private static final String SOURCE =
      """
      extern "C" __global__ void digest(const unsigned *chunk, int n, int rounds, unsigned *total) {
        unsigned sum = 0;
        for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
          unsigned x = chunk[i];
          for (int round = 0; round < rounds; round++) x = 69069 * x + 1;
          sum += x;
        }
        atomicAdd(total, sum);
      }
      """;

  private final GpuStream stream;
  private final Kernel digest;
  private final MappedMemory[] buffers;
  private final DeviceMemory total;
  private final FileChannel file;
  private final int chunks;
  private int rounds = 1;

  /** Closing the {@code Gpu} releases all that is made here. */
  private Pipeline(Gpu gpu, FileChannel file, int chunks) {
    this.file = file;
    this.chunks = chunks;
    stream = gpu.stream();
    digest = gpu.compile(SOURCE).kernel("digest");
    buffers = new MappedMemory[] {gpu.allocateMapped(CHUNK_BYTES), gpu.allocateMapped(CHUNK_BYTES)};
    total = gpu.allocateDevice(Integer.BYTES);
  }

  public static void main(String[] arguments) throws IOException {
    boolean compare = arguments.length > 0;
    if (compare && !arguments[0].equals("compare")) {
      throw new IllegalArgumentException("usage: Pipeline [compare [CHUNKS]]");
    }
    int chunks = arguments.length > 1 ? Integer.parseInt(arguments[1]) : compare ? 32 : 5;
    try (Gpu gpu = Gpu.builder().backend(Backend.AUTO).open()) {
      run(gpu, chunks, compare);
    }
  }

  /** Digests a file of {@code chunks} and checks the result. Closing {@code gpu} releases all. */
  public static void run(Gpu gpu, int chunks, boolean compare) throws IOException {
    try (FileChannel file = countingFile(chunks)) {
      Pipeline pipeline = new Pipeline(gpu, file, chunks);
      pipeline.run(true);
      System.out.println("The digest of " + chunks + " chunks is right.");
      if (compare) {
        pipeline.balance();
        pipeline.compare();
      }
    }
  }

  /** Digests the whole file, and returns how many milliseconds that took. */
  private double run(boolean overlap) throws IOException {
    long start = System.nanoTime();
    stream.fillInts(total, 0);
    for (int chunk = 0; chunk < chunks; chunk++) {
      MappedMemory buffer = buffers[chunk % 2];
      fill(buffer, chunk);
      launch(buffer);
      if (!overlap) {
        stream.synchronize();
      }
    }
    int[] result = new int[1];
    stream.download(total, result);
    double millis = (System.nanoTime() - start) / 1e6;
    check(result[0]);
    return millis;
  }

  private void fill(MappedMemory buffer, int chunk) throws IOException {
    // This waits for the kernel that last read this buffer, and not for the one on the other.
    try (HostView view = buffer.write()) {
      ByteBuffer bytes = view.bytes();
      while (bytes.hasRemaining()) {
        if (file.read(bytes, chunk * CHUNK_BYTES + bytes.position()) < 0) {
          throw new EOFException("the file ends in chunk " + chunk);
        }
      }
    }
  }

  private void launch(MappedMemory buffer) {
    stream.launch(digest, LaunchShape.of(512, 256), Use.read(buffer), INTS, rounds, total);
  }

  /** A round is linear, so the sum of the file's numbers tells what the digest must be. */
  private void check(int result) {
    long count = (long) chunks * INTS;
    int expected = (int) (count / 2 * (count - 1));
    for (int round = 0; round < rounds; round++) {
      expected = 69069 * expected + (int) count;
    }
    if (result != expected) {
      throw new IllegalStateException("the digest is " + result + ", not " + expected);
    }
  }

  /** Chooses the rounds for which a kernel takes as long as a fill. */
  private void balance() throws IOException {
    double[] host = new double[chunks];
    double[] card = new double[chunks];
    for (int pass = 0; pass < RUNS; pass++) {
      if (pass > 0) {
        rounds = (int) Math.max(1, Math.round(rounds * median(host) / median(card)));
      }
      for (int chunk = 0; chunk < chunks; chunk++) {
        long start = System.nanoTime();
        fill(buffers[chunk % 2], chunk);
        host[chunk] = (System.nanoTime() - start) / 1e6;
        try (GpuEvent before = stream.recordEvent()) {
          launch(buffers[chunk % 2]);
          try (GpuEvent after = stream.recordEvent()) {
            card[chunk] = after.elapsedSince(before).toNanos() / 1e6;
          }
        }
      }
    }
    System.out.printf(
        Locale.ROOT,
        "A chunk takes %.3f ms on the host, and %.3f ms on the GPU at %d rounds.%n",
        median(host),
        median(card),
        rounds);
  }

  private void compare() throws IOException {
    double[] inTurn = new double[RUNS];
    double[] overlapped = new double[RUNS];
    for (int i = 0; i < RUNS; i++) {
      inTurn[i] = run(false);
      overlapped[i] = run(true);
    }
    System.out.printf(
        Locale.ROOT,
        "Medians of %d runs: in turn %.1f ms, overlapped %.1f ms, ratio %.2f%n",
        RUNS,
        median(inTurn),
        median(overlapped),
        median(inTurn) / median(overlapped));
  }

  private static double median(double[] times) {
    return Arrays.stream(times).sorted().toArray()[times.length / 2];
  }

  /** Returns a temporary file of the numbers 0, 1, 2 and so on. */
  private static FileChannel countingFile(int chunks) throws IOException {
    FileChannel file =
        FileChannel.open(
            Files.createTempFile("pipeline", ".bin"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    ByteBuffer bytes = ByteBuffer.allocate(INTS * Integer.BYTES).order(ByteOrder.nativeOrder());
    for (int chunk = 0; chunk < chunks; chunk++) {
      for (int i = 0; i < INTS; i++) {
        bytes.putInt(i * Integer.BYTES, chunk * INTS + i);
      }
      for (bytes.clear(); bytes.hasRemaining(); ) {
        file.write(bytes);
      }
    }
    return file;
  }
}
