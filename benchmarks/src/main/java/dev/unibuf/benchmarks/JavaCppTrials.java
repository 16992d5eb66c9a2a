package dev.unibuf.benchmarks;

import static dev.unibuf.benchmarks.Samples.BLOCK;

import java.nio.FloatBuffer;
import java.util.function.Consumer;
import org.bytedeco.javacpp.FloatPointer;

/** JavaCPP's side of the rows that have one. */
final class JavaCppTrials {
  private final JavaCpp cuda = new JavaCpp();

  Trial open(String name, int size) {
    return switch (name) {
      case "launch-wait" -> launchAndWait();
      case "pageable-trip" -> pageableTrip(size / Float.BYTES);
      case "server" -> new ServerLoad(new JavaCppServer()::submit);
      default -> throw new IllegalArgumentException("JavaCPP has no trial " + name);
    };
  }

  private Trial launchAndWait() {
    FloatPointer host = Fixtures.keep(new FloatPointer(Samples.array(BLOCK)));
    FloatPointer a = JavaCpp.device(BLOCK);
    FloatPointer b = JavaCpp.device(BLOCK);
    FloatPointer sum = JavaCpp.device(BLOCK);
    cuda.copy(a, host, BLOCK);
    cuda.copy(b, host, BLOCK);
    Runnable add = cuda.launcher("add", BLOCK, a, b, sum);
    return new Timed(
        () -> {
          add.run();
          cuda.synchronize();
        },
        () -> {
          cuda.copy(host, sum, BLOCK);
          cuda.synchronize();
          Trial.require(host.get(BLOCK - 1) == 2 * Samples.at(BLOCK - 1), "add");
        });
  }

  private Trial pageableTrip(int count) {
    FloatPointer host = Fixtures.keep(new FloatPointer(count));
    FloatBuffer buffer = host.asBuffer();
    FloatPointer onCard = JavaCpp.device(count);
    Runnable increment = cuda.launcher("increment", count, onCard);
    return new RoundTrip(1) {
      @Override
      void write(Consumer<FloatBuffer> writer) {
        writer.accept(buffer);
      }

      @Override
      void update() {
        cuda.copy(onCard, host, count);
        increment.run();
        cuda.copy(host, onCard, count);
        cuda.synchronize();
      }

      @Override
      void read(Consumer<FloatBuffer> reader) {
        reader.accept(buffer);
      }
    }.trial();
  }
}
