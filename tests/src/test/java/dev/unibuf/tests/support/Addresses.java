package dev.unibuf.tests.support;

import dev.unibuf.GpuStream;
import dev.unibuf.Region;
import dev.unibuf.Use;
import java.util.List;

/** Where memory lies, which only a loan tells. */
public final class Addresses {
  private Addresses() {}

  /** The loan counts as a read on {@code stream}. */
  public static long of(Region region, GpuStream stream) {
    long[] address = {0};
    stream.lend(List.of(Use.read(region)), loan -> address[0] = loan.address(region));
    return address[0];
  }
}
