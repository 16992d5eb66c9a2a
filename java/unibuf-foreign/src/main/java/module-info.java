/** unibuf's guarded views as memory segments. Start at {@link dev.unibuf.foreign.Segments}. */
module dev.unibuf.foreign {
  requires transitive dev.unibuf;
  requires static org.jspecify;

  exports dev.unibuf.foreign;
}
