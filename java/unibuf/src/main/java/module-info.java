/** CUDA's mapped and managed memory as guarded direct buffers. Start at {@link dev.unibuf.Gpu}. */
module dev.unibuf {
  requires static org.jspecify;

  exports dev.unibuf;
}
