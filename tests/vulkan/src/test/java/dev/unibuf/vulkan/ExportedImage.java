package dev.unibuf.vulkan;

import static org.lwjgl.system.MemoryStack.stackPush;
import static org.lwjgl.vulkan.KHRExternalMemoryFd.vkGetMemoryFdKHR;
import static org.lwjgl.vulkan.VK10.VK_ACCESS_MEMORY_WRITE_BIT;
import static org.lwjgl.vulkan.VK10.VK_ACCESS_TRANSFER_READ_BIT;
import static org.lwjgl.vulkan.VK10.VK_ACCESS_TRANSFER_WRITE_BIT;
import static org.lwjgl.vulkan.VK10.VK_BUFFER_USAGE_TRANSFER_DST_BIT;
import static org.lwjgl.vulkan.VK10.VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
import static org.lwjgl.vulkan.VK10.VK_FORMAT_R8G8B8A8_UINT;
import static org.lwjgl.vulkan.VK10.VK_IMAGE_ASPECT_COLOR_BIT;
import static org.lwjgl.vulkan.VK10.VK_IMAGE_LAYOUT_GENERAL;
import static org.lwjgl.vulkan.VK10.VK_IMAGE_LAYOUT_UNDEFINED;
import static org.lwjgl.vulkan.VK10.VK_IMAGE_TILING_OPTIMAL;
import static org.lwjgl.vulkan.VK10.VK_IMAGE_TYPE_2D;
import static org.lwjgl.vulkan.VK10.VK_IMAGE_TYPE_3D;
import static org.lwjgl.vulkan.VK10.VK_IMAGE_USAGE_SAMPLED_BIT;
import static org.lwjgl.vulkan.VK10.VK_IMAGE_USAGE_TRANSFER_DST_BIT;
import static org.lwjgl.vulkan.VK10.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
import static org.lwjgl.vulkan.VK10.VK_PIPELINE_STAGE_TRANSFER_BIT;
import static org.lwjgl.vulkan.VK10.VK_SAMPLE_COUNT_1_BIT;
import static org.lwjgl.vulkan.VK10.vkAllocateMemory;
import static org.lwjgl.vulkan.VK10.vkBindBufferMemory;
import static org.lwjgl.vulkan.VK10.vkBindImageMemory;
import static org.lwjgl.vulkan.VK10.vkCmdCopyBufferToImage;
import static org.lwjgl.vulkan.VK10.vkCmdPipelineBarrier;
import static org.lwjgl.vulkan.VK10.vkCmdUpdateBuffer;
import static org.lwjgl.vulkan.VK10.vkCreateBuffer;
import static org.lwjgl.vulkan.VK10.vkCreateImage;
import static org.lwjgl.vulkan.VK10.vkDestroyBuffer;
import static org.lwjgl.vulkan.VK10.vkDestroyImage;
import static org.lwjgl.vulkan.VK10.vkFreeMemory;
import static org.lwjgl.vulkan.VK10.vkGetBufferMemoryRequirements;
import static org.lwjgl.vulkan.VK10.vkGetImageMemoryRequirements;
import static org.lwjgl.vulkan.VK11.VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
import static org.lwjgl.vulkan.VK11.VK_QUEUE_FAMILY_EXTERNAL;

import dev.unibuf.ArrayShape;
import dev.unibuf.Descriptor;
import dev.unibuf.Extent;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.function.IntFunction;
import org.lwjgl.system.MemoryStack;
import org.lwjgl.vulkan.VkBufferCreateInfo;
import org.lwjgl.vulkan.VkBufferImageCopy;
import org.lwjgl.vulkan.VkCommandBuffer;
import org.lwjgl.vulkan.VkExportMemoryAllocateInfo;
import org.lwjgl.vulkan.VkExternalMemoryImageCreateInfo;
import org.lwjgl.vulkan.VkImageCreateInfo;
import org.lwjgl.vulkan.VkImageMemoryBarrier;
import org.lwjgl.vulkan.VkMemoryAllocateInfo;
import org.lwjgl.vulkan.VkMemoryBarrier;
import org.lwjgl.vulkan.VkMemoryDedicatedAllocateInfo;
import org.lwjgl.vulkan.VkMemoryGetFdInfoKHR;
import org.lwjgl.vulkan.VkMemoryRequirements;

/** A 2D or 3D image of RGBA8, in exportable memory, that Vulkan can fill with given bytes. */
final class ExportedImage {
  private static final int OPAQUE = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;

  private final Vulkan vulkan;
  private final ArrayShape shape;
  private final long image;
  private final long memory;
  final long byteSize;

  ExportedImage(Vulkan vulkan, ArrayShape shape, boolean dedicated) {
    this.vulkan = vulkan;
    this.shape = shape;
    Extent extent = shape.extent(0);
    try (MemoryStack stack = stackPush()) {
      LongBuffer made = stack.mallocLong(1);
      var info =
          VkImageCreateInfo.calloc(stack)
              .sType$Default()
              .pNext(
                  VkExternalMemoryImageCreateInfo.calloc(stack).sType$Default().handleTypes(OPAQUE))
              .imageType(extent.depth() > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D)
              .format(VK_FORMAT_R8G8B8A8_UINT)
              .extent(sides -> sides.set(extent.width(), extent.height(), extent.depth()))
              .mipLevels(shape.levels())
              .arrayLayers(1)
              .samples(VK_SAMPLE_COUNT_1_BIT)
              .tiling(VK_IMAGE_TILING_OPTIMAL)
              .usage(VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT);
      Vulkan.check(vkCreateImage(vulkan.device, info, null, made));
      image = made.get(0);
      var needs = VkMemoryRequirements.calloc(stack);
      vkGetImageMemoryRequirements(vulkan.device, image, needs);
      byteSize = needs.size();
      var allocation =
          allocation(needs, stack)
              .pNext(VkExportMemoryAllocateInfo.calloc(stack).sType$Default().handleTypes(OPAQUE));
      if (dedicated) {
        allocation.pNext(VkMemoryDedicatedAllocateInfo.calloc(stack).sType$Default().image(image));
      }
      memory = allocate(allocation, stack);
      vulkan.onClose(() -> vkDestroyImage(vulkan.device, image, null));
      Vulkan.check(vkBindImageMemory(vulkan.device, image, memory, 0));
    }
  }

  private VkMemoryAllocateInfo allocation(VkMemoryRequirements needs, MemoryStack stack) {
    return VkMemoryAllocateInfo.calloc(stack)
        .sType$Default()
        .allocationSize(needs.size())
        .memoryTypeIndex(vulkan.deviceMemoryType(needs.memoryTypeBits(), stack));
  }

  private long allocate(VkMemoryAllocateInfo info, MemoryStack stack) {
    LongBuffer made = stack.mallocLong(1);
    Vulkan.check(vkAllocateMemory(vulkan.device, info, null, made));
    long allocated = made.get(0);
    vulkan.onClose(() -> vkFreeMemory(vulkan.device, allocated, null));
    return allocated;
  }

  Descriptor export() {
    try (MemoryStack stack = stackPush()) {
      var info =
          VkMemoryGetFdInfoKHR.calloc(stack).sType$Default().memory(memory).handleType(OPAQUE);
      IntBuffer number = stack.mallocInt(1);
      Vulkan.check(vkGetMemoryFdKHR(vulkan.device, info, number));
      return Descriptor.adopt(number.get(0));
    }
  }

  /** Records the filling of each level with its elements, and the image's release to CUDA. */
  void fill(VkCommandBuffer commands, IntFunction<int[]> elementsOf) {
    moveTo(commands, VK_IMAGE_LAYOUT_UNDEFINED, Vulkan.FAMILY);
    for (int level = 0; level < shape.levels(); level++) {
      try (MemoryStack stack = stackPush()) {
        long buffer = stage(commands, elementsOf.apply(level), stack);
        Extent extent = shape.extent(level);
        var copy = VkBufferImageCopy.calloc(1, stack);
        copy.imageSubresource().set(VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1);
        copy.imageExtent().set(extent.width(), extent.height(), extent.depth());
        vkCmdCopyBufferToImage(commands, buffer, image, VK_IMAGE_LAYOUT_GENERAL, copy);
      }
    }
    moveTo(commands, VK_IMAGE_LAYOUT_GENERAL, VK_QUEUE_FAMILY_EXTERNAL);
  }

  /** Makes a buffer, and records its filling. */
  private long stage(VkCommandBuffer commands, int[] elements, MemoryStack stack) {
    LongBuffer made = stack.mallocLong(1);
    var info =
        VkBufferCreateInfo.calloc(stack)
            .sType$Default()
            .size(4L * elements.length)
            .usage(VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    Vulkan.check(vkCreateBuffer(vulkan.device, info, null, made));
    long buffer = made.get(0);
    var needs = VkMemoryRequirements.calloc(stack);
    vkGetBufferMemoryRequirements(vulkan.device, buffer, needs);
    Vulkan.check(
        vkBindBufferMemory(vulkan.device, buffer, allocate(allocation(needs, stack), stack), 0));
    vulkan.onClose(() -> vkDestroyBuffer(vulkan.device, buffer, null));
    // One update takes 64 KiB at most.
    for (int start = 0, piece = 1 << 14; start < elements.length; start += piece) {
      int end = Math.min(start + piece, elements.length);
      vkCmdUpdateBuffer(commands, buffer, 4L * start, Arrays.copyOfRange(elements, start, end));
    }
    var written =
        VkMemoryBarrier.calloc(1, stack)
            .sType$Default()
            .srcAccessMask(VK_ACCESS_TRANSFER_WRITE_BIT)
            .dstAccessMask(VK_ACCESS_TRANSFER_READ_BIT);
    vkCmdPipelineBarrier(
        commands,
        VK_PIPELINE_STAGE_TRANSFER_BIT,
        VK_PIPELINE_STAGE_TRANSFER_BIT,
        0,
        written,
        null,
        null);
    return buffer;
  }

  private void moveTo(VkCommandBuffer commands, int oldLayout, int family) {
    try (MemoryStack stack = stackPush()) {
      var barrier =
          VkImageMemoryBarrier.calloc(1, stack)
              .sType$Default()
              .image(image)
              .srcAccessMask(VK_ACCESS_MEMORY_WRITE_BIT)
              .dstAccessMask(VK_ACCESS_MEMORY_WRITE_BIT)
              .oldLayout(oldLayout)
              .newLayout(VK_IMAGE_LAYOUT_GENERAL)
              .srcQueueFamilyIndex(Vulkan.FAMILY)
              .dstQueueFamilyIndex(family);
      barrier.subresourceRange().set(VK_IMAGE_ASPECT_COLOR_BIT, 0, shape.levels(), 0, 1);
      int all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
      vkCmdPipelineBarrier(commands, all, all, 0, null, null, barrier);
    }
  }
}
