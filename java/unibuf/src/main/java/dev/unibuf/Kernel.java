package dev.unibuf;

import dev.unibuf.internal.ledger.Entry;

/**
 * A function for {@link GpuStream#launch}. It lasts until its {@link GpuModule} is closed, and any
 * thread may use it.
 *
 * <p>The simulator runs a kernel's own CUDA C and checks every access, unless the kernel has a
 * {@link Simulator#standIn stand-in}.
 */
public final class Kernel {
  final Entry module;
  final StandIns standIns;
  final long index;
  private final String name;

  /** How messages name a launch of this kernel. */
  final String call;

  /** Whether the next launch may run a compiler. Two threads that both see it do no harm. */
  private boolean mayCompile;

  Kernel(Entry module, StandIns standIns, long index, String name, boolean compilesAtLaunch) {
    this.mayCompile = compilesAtLaunch;
    this.module = module;
    this.standIns = standIns;
    this.index = index;
    this.name = name;
    this.call = "kernel \"" + name + "\"";
  }

  void noteLaunch() {
    if (mayCompile) {
      mayCompile = false;
      GpuModule.logWarnings(module);
    }
  }

  /** Returns the name that it was found by. */
  public String name() {
    return name;
  }

  @Override
  public String toString() {
    return call + " of " + module;
  }
}
