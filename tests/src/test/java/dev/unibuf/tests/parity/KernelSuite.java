package dev.unibuf.tests.parity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.unibuf.GpuModule;
import dev.unibuf.LaunchShape;
import dev.unibuf.Region;
import dev.unibuf.Use;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.Resources;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;

/** Runs kernels on Java's arrays. */
abstract class KernelSuite extends GpuSuite {
  /** An array that the kernel may write, and that then holds what it wrote. */
  record Written(Object array) {}

  /** A struct that is given by value, and not copied to a region. */
  record ByValue(Object bytes) {}

  /** An array's elements, and how many bytes each has. */
  private record Elements(Buffer buffer, long size) {
    static Elements of(Object array) {
      if (array instanceof byte[] values) return new Elements(ByteBuffer.wrap(values), 1);
      if (array instanceof short[] values) return new Elements(ShortBuffer.wrap(values), 2);
      if (array instanceof int[] values) return new Elements(IntBuffer.wrap(values), 4);
      if (array instanceof float[] values) return new Elements(FloatBuffer.wrap(values), 4);
      if (array instanceof long[] values) return new Elements(LongBuffer.wrap(values), 8);
      return new Elements(DoubleBuffer.wrap((double[]) array), 8);
    }
  }

  final Random random = new Random(1);

  private GpuModule module;

  @BeforeEach
  final void needKernelsToRun() {
    assumeKernelsRun();
  }

  static String resource(String name) {
    return Resources.text(KernelSuite.class, name);
  }

  /** Compiles the source whose kernels {@link #run} then finds. */
  final void compile(String source, String... options) {
    module = keep(gpu.compile(source, options));
  }

  static Written written(Object array) {
    return new Written(array);
  }

  static ByValue byValue(byte[] struct) {
    return new ByValue(struct);
  }

  /** Launches a kernel, with each array copied to a region of exactly its size, and waits. */
  final void run(String kernel, LaunchShape shape, Object... arguments) {
    List<Object> given = new ArrayList<>();
    List<Runnable> downloads = new ArrayList<>();
    for (Object argument : arguments) {
      if (argument instanceof Written written) {
        Region region = upload(written.array);
        given.add(Use.readWrite(region));
        downloads.add(() -> stream.download(region, Elements.of(written.array).buffer));
      } else if (argument instanceof ByValue struct) {
        given.add(struct.bytes);
      } else {
        given.add(argument.getClass().isArray() ? Use.read(upload(argument)) : argument);
      }
    }
    stream.launch(module.kernel(kernel), shape, given.toArray());
    downloads.forEach(Runnable::run);
    stream.synchronize();
  }

  private Region upload(Object array) {
    Elements elements = Elements.of(array);
    Region region = keep(gpu.allocateDevice(elements.buffer.capacity() * elements.size));
    stream.upload(elements.buffer, region);
    return region;
  }

  /** Runs the sweep's expressions, and compares each result with Java's. */
  final void check(Sweep<?> sweep) {
    compile(sweep.source());
    long[] results = new long[sweep.resultCount()];
    LaunchShape shape = LaunchShape.covering(sweep.threads(), Sweep.BLOCK);
    run("sweep", shape, sweep.operands(), written(new long[sweep.threads()]), written(results));
    assertThat(String.join("\n", sweep.mismatches(results))).isEmpty();
  }

  final int[] randomInts(int count, int from, int below) {
    return random.ints(count, from, below).toArray();
  }

  final byte[] randomBytes(int count) {
    byte[] values = new byte[count];
    random.nextBytes(values);
    return values;
  }

  /** Returns floats between -1 and 1. */
  final float[] randomFloats(int count) {
    return floats(count, i -> random.nextDouble(-1, 1));
  }

  static float[] floats(int count, IntToDoubleFunction element) {
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = (float) element.applyAsDouble(i);
    }
    return values;
  }

  static double sum(int count, IntToDoubleFunction term) {
    return IntStream.range(0, count).mapToDouble(term).sum();
  }

  static void assertClose(float[] actual, double tolerance, IntToDoubleFunction expected) {
    assertThat(actual).containsExactly(floats(actual.length, expected), within((float) tolerance));
  }
}
