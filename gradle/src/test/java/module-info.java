/** Gradle runs tests on the module path only if they are a module. It is open for JUnit. */
open module com.example.gradle.test {
  requires com.example.gradle;
  requires dev.unibuf.junit;
  requires org.junit.jupiter.api;
}
