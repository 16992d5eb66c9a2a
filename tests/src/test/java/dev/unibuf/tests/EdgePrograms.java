package dev.unibuf.tests;

import dev.unibuf.AccessConflictException;
import dev.unibuf.Attach;
import dev.unibuf.Backend;
import dev.unibuf.Gpu;
import dev.unibuf.GpuOutOfMemoryException;
import dev.unibuf.GpuStream;
import dev.unibuf.MappedMemory;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntUnaryOperator;

/** Programs for the JVM's edges. These use nothing but unibuf and the JDK. */
final class EdgePrograms {
  private EdgePrograms() {}

  /** Ends the JVM in the way that its argument names, while threads are in every kind of call. */
  static final class ExitInAStorm {
    private ExitInAStorm() {}

    public static void main(String[] arguments) throws InterruptedException {
      Gpu gpu = Gpu.open();
      Storm storm = new Storm(gpu);
      CountDownLatch steps = new CountDownLatch(300);
      for (int seed = 0; seed < 3; seed++) {
        SplittableRandom random = new SplittableRandom(seed);
        Thread thread =
            new Thread(
                () -> {
                  for (; gpu.isOpen(); steps.countDown()) {
                    storm.step(random);
                  }
                });
        thread.setDaemon(true);
        thread.start();
      }
      steps.await();
      if (gpu.backend() == Backend.SIMULATOR) {
        GpuStream held = gpu.newStream();
        gpu.simulator().pause(held);
        while (!tryToFill(held, gpu)) {
          Thread.onSpinWait();
        }
      }
      System.out.println("leaving");
      switch (arguments[0]) {
        case "exit" -> System.exit(0);
        case "halt" -> Runtime.getRuntime().halt(0);
        case "hook" -> Runtime.getRuntime().addShutdownHook(new Thread(gpu::close));
        default -> {}
      }
    }

    /** On a limited card, any of the storm's views of global memory refuses the work. */
    private static boolean tryToFill(GpuStream stream, Gpu gpu) {
      try (var target = gpu.allocateMapped(4)) {
        stream.fillInts(target, 1);
        return true;
      } catch (AccessConflictException refused) {
        return false;
      }
    }
  }

  /** What one application in a server does with its own copy of unibuf. */
  public static final class Tenant implements IntUnaryOperator {
    /** Called by reflection. */
    public Tenant() {}

    @Override
    public int applyAsInt(int value) {
      try (Gpu gpu = Gpu.open();
          var x = gpu.allocateManaged(4, Attach.GLOBAL)) {
        ByteBuffer early = x.asByteBuffer().putInt(0, -1);
        gpu.stream().fillInts(x, value);
        gpu.stream().completion(Runnable::run).join();
        try {
          return early.getInt(0);
        } catch (IllegalStateException revoked) {
          return x.getInt(0);
        }
      }
    }
  }

  /** Runs two tenants side by side and a third after them. With an argument, it sees them go. */
  static final class ThreeLoaders {
    private ThreeLoaders() {}

    public static void main(String[] arguments) throws Exception {
      WeakReference<ClassLoader> first = sideBySide();
      for (int tries = 0; arguments.length > 0 && !first.refersTo(null) && tries < 300; tries++) {
        System.gc();
        LockSupport.parkNanos(100_000_000);
      }
      System.out.println("collected: " + first.refersTo(null));
      try (URLClassLoader third = newLoader()) {
        System.out.println("then " + tenant(third).applyAsInt(4));
      }
    }

    private static WeakReference<ClassLoader> sideBySide()
        throws IOException, ReflectiveOperationException {
      try (URLClassLoader one = newLoader();
          URLClassLoader other = newLoader()) {
        System.out.printf(
            "side by side %d %d %d%n",
            tenant(one).applyAsInt(1), tenant(other).applyAsInt(2), tenant(one).applyAsInt(3));
        return new WeakReference<>(one);
      }
    }

    private static URLClassLoader newLoader() {
      URL[] path = {homeOf(Gpu.class), homeOf(Tenant.class)};
      return new URLClassLoader(path, ClassLoader.getPlatformClassLoader());
    }

    private static URL homeOf(Class<?> type) {
      return type.getProtectionDomain().getCodeSource().getLocation();
    }

    private static IntUnaryOperator tenant(ClassLoader loader) throws ReflectiveOperationException {
      Class<?> type = loader.loadClass(Tenant.class.getName());
      return type.asSubclass(IntUnaryOperator.class).getConstructor().newInstance();
    }
  }

  /** Pins up to 128 MiB, and tells where it was stopped. */
  static final class PinUntilRefused {
    private PinUntilRefused() {}

    public static void main(String[] arguments) {
      try (Gpu gpu = Gpu.open()) {
        List<MappedMemory> pinned = new ArrayList<>();
        try {
          while (pinned.size() < 16) {
            pinned.add(gpu.allocateMapped(8 << 20));
          }
        } catch (GpuOutOfMemoryException e) {
          System.out.println("refused after " + 8 * pinned.size() + " MiB: " + e.getMessage());
        }
      }
    }
  }
}
