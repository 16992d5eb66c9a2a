package dev.unibuf.tests.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.unibuf.DeviceLostException;
import dev.unibuf.Kernel;
import dev.unibuf.KernelException;
import dev.unibuf.LaunchShape;
import dev.unibuf.Region;
import dev.unibuf.Use;
import dev.unibuf.tests.support.GpuSuite;
import dev.unibuf.tests.support.HostCompilers;
import dev.unibuf.tests.support.PropertyChange;
import dev.unibuf.tests.support.Resources;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The simulator finds each bug in {@code bugs.cu}, and none in {@code sound.cu}. */
class KernelBugTest {
  private static final String BUGS = Resources.text(KernelBugTest.class, "bugs.cu");
  private static final String SOUND = Resources.text(KernelBugTest.class, "sound.cu");

  @Nested
  class UnderGcc extends Under {
    UnderGcc() {
      super("g++");
    }

    /** clang++ does not check the copy of a whole struct for alignment. */
    @Test
    void aMisalignedVectorIsFoundWhenItIsCopiedWholeToo() {
      assertReported(
          DeviceLostException.class, "misalignedCopy", "at byte 4 of argument 0 * multiple of 16");
    }
  }

  @Nested
  class UnderClang extends Under {
    UnderClang() {
      super("clang++");
    }
  }

  abstract static class Under extends GpuSuite {
    private final String compiler;

    Under(String compiler) {
      this.compiler = compiler;
    }

    @BeforeEach
    void chooseTheCompiler() {
      assumeTrue(HostCompilers.has(compiler), "this needs Linux and " + compiler);
      keep(new PropertyChange("unibuf.simulator.compiler", compiler));
      // NVRTC, where there is one, would refuse the whole file for one of its bugs.
      keep(new PropertyChange("unibuf.nvrtc.path", "/no/nvrtc"));
      simulate();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
        delimiter = '|',
        textBlock =
            """
            readPastTheEnd | thread 63 of block 1 read bytes 512 to 515 of argument 0, which has 512
            writePastTheEnd | thread 63 of block 1 wrote bytes 512 to 515 of argument 1
            readBeforeTheStart | thread 0 of block 0 read bytes -4 to -1 of argument 0
            writeToWhatIsRead | thread 6 of block 1 wrote bytes 12 to 15 of argument 0, which the launch declared as read
            writeToConstant | thread 5 of block 0 wrote bytes 4 to 7 of __constant__ taps
            missingBarrier | of __shared__ tile * the same bytes * __syncthreads()
            missingBarrierBeforeReuse | of __shared__ tile * the same bytes * __syncthreads()
            twoBlocksWriteOneElement | thread 0 of block 0 wrote bytes 28 to 31 of argument 1 * thread 0 of block 1 wrote
            sumWithoutAtomics | thread 0 of block 0 wrote bytes 0 to 3 of argument 1 * thread 1 of block 0 read * race
            plainStoreAmongAtomics | thread 0 of block 0 wrote * thread 1 of block 0 atomically updated
            lockstep | of __shared__ sums * __syncwarp() * -DUNIBUF_ALLOW_RACES
            barrierThatSomeSkip | thread 0 of block 0 waited at a barrier * thread 32 of block 0 had gone round
            barrierInAFunctionThatSomeSkip | thread 0 of block 0 waited at a barrier * thread 32 of block 0 had gone round
            twoCallsOfOneBarrier | thread 0 of block 0 waited at one barrier * thread 1 of block 0 came to another
            overrunByAnArgument | read bytes 504 to 515 of argument 0
            raceByAnArgument | of __shared__ tile * the same bytes
            changeOfWhatAllStore | of __shared__ flag * thread 63 of block 0 wrote the same bytes
            overrunOfALastMember | used the index 4 on an array
            twoBarriers | thread 0 of block 0 waited at one barrier * thread 1 of block 0 came to another
            shuffleThatSomeSkip | thread 0 of block 0 waited for the lanes * thread 16 of block 0
            misalignedVector | misaligned * at byte 4 of argument 0 * multiple of 16
            unwrittenShared | bytes 0 to 3 of __shared__ count, which no thread had written
            overrunOfStaticShared | thread 63 of block 0 wrote bytes 252 to 255 of __shared__ tile, which has 252
            overrunOfDynamicShared | thread 63 of block 0 wrote bytes 256 to 259 of the dynamic shared memory
            overrunOfLocal | thread 0 of block 0 used the index 4 on an array * out of bounds
            overrunOfConstant | thread 4 of block 0 * out of bounds
            overrunOfVariable | thread 4 of block 0 atomically updated bytes 16 to 19 of __device__ totals
            overrunByMemcpy | wrote bytes 4 to 515 of argument 1
            overrunByMemset | wrote bytes 0 to 512 of argument 1
            overrunByStruct | wrote bytes 504 to 515 of argument 1
            overrunByLargeStruct | read bytes 384 to 575 of argument 0
            overrunByAtomic | atomically updated bytes 512 to 515 of argument 1
            useAfterFree | wrote 4 bytes outside every live block
            nullPointer | wrote 4 bytes at address 0x8, through a null pointer
            failedAssert | thread 35 of block 1 failed the assertion RANK != 99
            trap | thread 1 of block 0 called __trap()
            endlessRecursion | more than 512 KiB of stack
            divisionByZero | thread 0 of block 0 divided an integer by zero
            overflowingDivision | divided the most negative integer by -1
            """)
    void aBugIsAFaultThatNamesItsLine(String kernel, String report) {
      assertReported(DeviceLostException.class, kernel, report);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({"endlessLoop", "emptyLoop"})
    void anEndlessKernelEndsAtTheLimit(String kernel) {
      keep(new PropertyChange("unibuf.simulator.timeout", " 200 MS "));
      simulate();
      assertReported(DeviceLostException.class, kernel, "after 200ms * unibuf.simulator.timeout");
    }

    @Test
    void aShuffleFromAnAbsentLaneGivesGarbage() {
      String source = "__global__ void k(float* x) { *x = __shfl_down_sync(1, 1.0f, 1); }";
      Region out = keep(gpu.allocateDevice(Float.BYTES));
      stream.launch(keep(gpu.compile(source)).kernel("k"), LaunchShape.of(1, 1), out);
      assertThat(Float.intBitsToFloat(firstOf(out))).isNaN();
    }

    @Test
    void moreStaticSharedMemoryThanACardAllowsIsRefused() {
      assertReported(KernelException.class, "tooMuchStaticShared", "49156 bytes * allows 49152");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
      "manyStoreOneValue, 7",
      "lockOfAtomicsAndFences, 256",
      "returnBeforeABarrier, 3120",
      "guessForACompareAndSwap, 512",
      "lastBlockSums, 10",
      "flagBetweenWarps, 20",
      "lanesOrderedBySyncwarp, 256",
      "barriersInFunctions, 240",
      "localArraysAsVectors, 6",
      "shuffleFromAnAbsentLaneIsDropped, 20",
      "neighbouringBytes, 0x01010101"
    })
    void soundCodeRuns(String kernel, int answer) {
      Region out = keep(gpu.allocateDevice(32));
      stream.launch(keep(gpu.compile(SOUND)).kernel(kernel), LaunchShape.of(4, 64), out);
      assertThat(firstOf(out)).isEqualTo(answer);
    }

    @Test
    void withRacesAllowedLanesRunInLockstepAndBoundsAreStillChecked() {
      Region out = keep(gpu.allocateDevice(512));
      launch("lockstep", out, "-DUNIBUF_ALLOW_RACES");
      assertThat(firstOf(out)).isEqualTo(2);
      launch("writePastTheEnd", out, "-DUNIBUF_ALLOW_RACES");
      assertRefused(DeviceLostException.class, stream::synchronize, "out of bounds");
    }

    private int firstOf(Region region) {
      int[] first = new int[1];
      stream.download(region.slice(0, Integer.BYTES), first);
      return first[0];
    }

    private void launch(String name, Region out, String... options) {
      Kernel kernel = keep(gpu.compile(BUGS, options)).kernel(name);
      Use in = Use.read(keep(gpu.allocateDevice(512)));
      stream.launch(kernel, LaunchShape.of(2, 64).withSharedMemory(256), in, out, 128);
    }

    /** In {@code report}, a star stands for any text. */
    final void assertReported(Class<?> type, String kernel, String report) {
      Throwable fault =
          catchThrowable(
              () -> {
                launch(kernel, keep(gpu.allocateDevice(512)));
                stream.synchronize();
              });
      assertThat(fault).isExactlyInstanceOf(type).hasMessageContaining("\"" + kernel + "\"");
      assertThat(fault.getMessage()).containsSubsequence(report.split(" \\* "));
      List<Integer> named =
          Pattern.compile("line (\\d+)")
              .matcher(fault.getMessage())
              .results()
              .map(found -> Integer.valueOf(found.group(1)))
              .toList();
      assertThat(named).as(fault.getMessage()).hasSameElementsAs(markedLines(kernel));
    }
  }

  private static List<Integer> markedLines(String kernel) {
    List<Integer> marked = new ArrayList<>();
    List<String> lines = BUGS.lines().toList();
    boolean inside = false;
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i);
      inside = line.startsWith("BUG(") ? line.startsWith("BUG(" + kernel + ")") : inside;
      if (line.endsWith("// here: " + kernel) || (inside && line.endsWith("// here"))) {
        marked.add(i + 1);
      }
    }
    return marked;
  }
}
