/** Delete this file, and the tests' own, to run on the class path. */
module com.example.gradle {
  requires transitive dev.unibuf;

  exports com.example.gradle;
}
