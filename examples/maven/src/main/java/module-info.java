/** Delete this file to run on the class path. */
module com.example.maven {
  requires transitive dev.unibuf;

  exports com.example.maven;
}
