package dev.unibuf.internal.bridge;

import org.jspecify.annotations.Nullable;

/** What the simulator calls in a kernel's place, on a thread that it attaches for the purpose. */
public abstract class StandInCallback {
  protected StandInCallback() {}

  /** Returns null, or the fault that loses the card. */
  protected abstract @Nullable String run(Layouts.StandInCall call);

  /** Called by native code. */
  final @Nullable String run(long[] words) {
    return run(Layouts.StandInCall.read(new WordReader(words)));
  }
}
