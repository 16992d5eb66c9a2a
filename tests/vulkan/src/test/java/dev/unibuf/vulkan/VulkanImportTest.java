package dev.unibuf.vulkan;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.unibuf.ArrayShape;
import dev.unibuf.Backend;
import dev.unibuf.ChannelType;
import dev.unibuf.Descriptor;
import dev.unibuf.Extent;
import dev.unibuf.ExternalMemory;
import dev.unibuf.ExternalSemaphore;
import dev.unibuf.Gpu;
import dev.unibuf.GpuArray;
import dev.unibuf.GpuStream;
import dev.unibuf.MappedMemory;
import dev.unibuf.MemoryHandle;
import dev.unibuf.Region;
import dev.unibuf.SemaphoreHandle;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lwjgl.system.Configuration;

/** Each signal is submitted before its wait, so that a failure cannot leave the card waiting. */
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class VulkanImportTest {
  private Vulkan vulkan;
  private Gpu gpu;

  @BeforeEach
  void open() {
    assumeTrue(Gpu.unavailableReason().isEmpty(), "needs CUDA");
    try {
      // LWJGL lists a driver's extensions on its own stack, which NVIDIA's overflow by default.
      Configuration.STACK_SIZE.set(1024);
      vulkan = new Vulkan();
    } catch (LinkageError e) {
      abort("needs the Vulkan loader: " + e);
    }
    gpu = Gpu.builder().backend(Backend.CUDA).open();
  }

  @AfterEach
  void close() {
    if (gpu != null) {
      gpu.close();
    }
    if (vulkan != null) {
      vulkan.close();
    }
  }

  private static int[] elements(ArrayShape shape, int level) {
    Extent extent = shape.extent(level);
    return new Random(level)
        .ints((long) extent.width() * extent.height() * extent.depth())
        .toArray();
  }

  @ParameterizedTest(name = "{0}x{1}x{2}, {3} level(s), dedicated {4}, timeline {5}")
  @CsvSource({
    "256, 256, 1, 1, false, false",
    "1024, 1024, 1, 5, true, true",
    "512, 512, 17, 1, true, false",
    "64, 64, 3, 2, false, true",
    "300, 200, 1, 3, true, true",
    "33, 21, 1, 1, false, true",
  })
  void anExportedImageIsOrderedByASemaphoreAndReadBackRight(
      int width, int height, int depth, int levels, boolean dedicated, boolean timeline) {
    Extent extent = depth > 1 ? Extent.of(width, height, depth) : Extent.of(width, height);
    ArrayShape shape = ArrayShape.of(ChannelType.UINT8, 4, extent).withLevels(levels);
    ExportedImage image = new ExportedImage(vulkan, shape, dedicated);
    long filled = vulkan.newSemaphore(timeline);
    long value = timeline ? 7 : 0;
    try (Descriptor ofMemory = image.export();
        Descriptor ofSemaphore = vulkan.export(filled);
        ExternalMemory memory =
            gpu.importMemory(
                dedicated ? MemoryHandle.of(ofMemory).dedicated() : MemoryHandle.of(ofMemory),
                image.byteSize);
        ExternalSemaphore semaphore =
            gpu.importSemaphore(
                timeline
                    ? SemaphoreHandle.timeline(ofSemaphore)
                    : SemaphoreHandle.binary(ofSemaphore));
        GpuArray array = memory.mapArray(0, shape);
        MappedMemory staging = gpu.allocateMapped(array.level(0).byteSize());
        GpuStream waiting = gpu.newStream()) {
      vulkan.submit(
          commands -> image.fill(commands, level -> elements(shape, level)), filled, value);
      semaphore.queueWait(waiting, value, memory);
      for (int level = 0; level < levels; level++) {
        int[] expected = elements(shape, level);
        int[] actual = new int[expected.length];
        Region packed = staging.slice(0, 4L * expected.length);
        gpu.stream().copyBox(array.level(level), packed);
        gpu.stream().download(packed, actual);
        assertArrayEquals(expected, actual, "level " + level);
      }
    }
  }

  @Test
  void vulkanSeesASignalFromAStream() {
    long done = vulkan.newSemaphore(true);
    try (Descriptor descriptor = vulkan.export(done);
        ExternalSemaphore semaphore =
            gpu.importSemaphore(SemaphoreHandle.timelineDescriptor(descriptor.number()))) {
      assertFalse(vulkan.reaches(done, 3, Duration.ZERO));
      semaphore.queueSignal(gpu.stream(), 3);
      assertTrue(vulkan.reaches(done, 3, Duration.ofSeconds(10)));
    }
  }

  @Test
  void aSizeThatLeavesOutThePaddingOrExceedsTheExportIsRefused() {
    ArrayShape shape = ArrayShape.of(ChannelType.UINT8, 4, Extent.of(512, 512, 17));
    ExportedImage image = new ExportedImage(vulkan, shape, false);
    assertEquals(image.byteSize, gpu.byteSizeOf(shape));
    try (Descriptor descriptor = image.export();
        ExternalMemory tight = gpu.importMemory(MemoryHandle.of(descriptor), 17 << 20)) {
      String refusal =
          assertThrows(IllegalArgumentException.class, () -> tight.mapArray(0, shape)).getMessage();
      assertTrue(refusal.matches(".*17825792.*33554432.*padding.*"), refusal);
      assertThrows(
          IllegalArgumentException.class,
          () -> gpu.importMemory(MemoryHandle.of(descriptor), 2 * image.byteSize));
    }
  }
}
