package dev.unibuf;

/** What a {@link Gpu} runs on. */
public enum Backend {
  /** A real card, through NVIDIA's driver. */
  CUDA,
  /** The {@link Simulator}, which needs no card. */
  SIMULATOR,
  /**
   * CUDA, or the simulator where there is no driver or no device, which is logged. A broken driver
   * is still an error, and so is no driver if the setting {@code unibuf.require.cuda} is true.
   */
  AUTO
}
