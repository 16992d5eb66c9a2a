package dev.unibuf.tests.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.GpuModule;
import dev.unibuf.Kernel;
import dev.unibuf.LaunchShape;
import dev.unibuf.MappedMemory;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.PropertyChange;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Both backends find the same kernels by the same names. */
class NameTest extends GpuSuite {
  private static final String SOURCE =
      """
      __global__ void seven(int* out) { *out = 7; }
      namespace image { namespace fast {
      __global__ void blur(int* out) { *out = 1; }
      extern "C" __global__ void plain(int* out) { *out = 2; }
      } }
      namespace { __global__ void hidden(int* out) { *out = 3; } }
      static __global__ void own(int* out) { *out = 4; }
      __global__ void twice(int* out) { *out = 5; }
      __global__ void twice(unsigned* out) { *out = 6; }
      template <class T, int N = 1> __global__ void sized(int* out) { *out = N * sizeof(T); }
      #define MAKE(name) __global__ void name##Made(int* out) { *out = 9; }
      MAKE(macro)
      #if 0
      __global__ void absent(int* out) {}
      #endif
      """;

  private GpuModule module;

  @BeforeEach
  void compile() {
    assumeKernelsRun();
    module = keep(gpu.compile(SOURCE));
  }

  private int answerOf(Kernel kernel) {
    MappedMemory out = keep(gpu.allocateMapped(Integer.BYTES));
    stream.launch(kernel, LaunchShape.of(1, 1), out);
    return out.getInt(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          seven | 7
          _Z5sevenPi | 7
          ' seven ' | 7
          image::fast::blur | 1
          blur | 1
          plain | 2
          hidden | 3
          own | 4
          twice(int*) | 5
          twice(unsigned int *) | 6
          sized<double> | 8
          sized<short, 2 + 3> | 10
          macroMade | 9
          """)
  void aKernelIsFoundByItsNameInTheSource(String name, int answer) {
    assertThat(answerOf(module.kernel(name))).isEqualTo(answer);
  }

  @Test
  void anOverloadedNameListsTheChoices() {
    assertRefused(
        IllegalArgumentException.class,
        () -> module.kernel("twice"),
        "twice(int*)",
        "twice(unsigned int*)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"absent", "sized", "sized<nothing>", "seven<int>", "", "a<b>; int c<d>"})
  void anyOtherNameIsRefusedWithThoseThatThereAre(String name) {
    assertRefused(IllegalArgumentException.class, () -> module.kernel(name), "seven", "sized<...>");
  }

  @Test
  void anInstanceThatWouldGetItsOwnVariablesSaysWhatToAdd() {
    String source =
        "__device__ int calls; template <int N> __global__ void add(int* out) { *out = calls += N; }";
    String line = "template __global__ void add<3>(int*);";
    GpuModule without = keep(gpu.compile(source));
    assertRefused(IllegalArgumentException.class, () -> without.kernel("add<3>"), "calls", line);
    assertThat(answerOf(keep(gpu.compile(source + line)).kernel("add<3>"))).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "no-such-compiler"})
  void allNamesOfAKernelShareItsStandIn(String compiler) {
    keep(new PropertyChange("unibuf.simulator.compiler", compiler));
    simulate();
    module = keep(gpu.compile(SOURCE));
    gpu.simulator().standIn(module.kernel("seven"), call -> call.bytes(0).putInt(0, 70));
    assertThat(answerOf(module.kernel("_Z5sevenPi"))).isEqualTo(70);
    assertThat(answerOf(module.kernel("seven(int*)"))).isEqualTo(70);
  }
}
