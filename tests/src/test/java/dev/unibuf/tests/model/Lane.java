package dev.unibuf.tests.model;

import dev.unibuf.Gpu;
import dev.unibuf.GpuStream;

/** What the model knows of one stream. */
final class Lane {
  final Gpu owner;
  final GpuStream real;
  final boolean closeable;
  boolean open = true;

  Lane(Gpu owner, GpuStream real, boolean closeable) {
    this.owner = owner;
    this.real = real;
    this.closeable = closeable;
  }

  @Override
  public String toString() {
    return real.label();
  }
}
