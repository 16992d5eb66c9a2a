/** JUnit support for unibuf. Start at {@link dev.unibuf.junit.GpuTest}. */
module dev.unibuf.junit {
  requires transitive dev.unibuf;
  requires transitive org.junit.jupiter.api;
  requires static org.jspecify;

  exports dev.unibuf.junit;
}
