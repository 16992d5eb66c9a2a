package dev.unibuf.tests;

import dev.unibuf.GpuStream;
import dev.unibuf.HostRegion;
import dev.unibuf.HostView;
import dev.unibuf.Region;

/** Regions as arrays of floats. */
final class Floats {
  private Floats() {}

  static long bytes(long count) {
    return count * Float.BYTES;
  }

  /** Returns {@code count} floats of a region, from the one at {@code index}. */
  static HostRegion slice(HostRegion region, long index, long count) {
    return region.slice(bytes(index), bytes(count));
  }

  static void write(HostRegion region, float... values) {
    try (HostView view = region.write()) {
      view.floats().put(values);
    }
  }

  static float[] read(HostRegion region) {
    try (HostView view = region.read()) {
      return of(view);
    }
  }

  /** Reads any region by way of {@code through}, which has the same size. */
  static float[] download(GpuStream stream, Region region, HostRegion through) {
    stream.copy(region, through);
    return read(through);
  }

  static float[] of(HostView view) {
    float[] values = new float[view.floats().capacity()];
    view.floats().get(0, values);
    return values;
  }
}
