package dev.unibuf.internal.bridge;

import dev.unibuf.internal.platform.Failure;
import java.io.IOException;
import java.io.InputStream;

/** The executable in which the simulator builds and runs kernels. */
public final class KernelRunner {
  private static boolean installed;

  private KernelRunner() {}

  /** Hands the executable to the native library, on a platform that has one. */
  public static synchronized void install() {
    if (installed) {
      return;
    }
    String resource = NativeLibrary.resource("unibuf-runner");
    try (InputStream executable = KernelRunner.class.getResourceAsStream(resource)) {
      if (executable != null) {
        Native.setRunner(executable.readAllBytes());
      }
      installed = true;
    } catch (IOException e) {
      throw Failure.UNAVAILABLE.exception("cannot read " + resource + " in unibuf's jar: " + e);
    }
  }
}
