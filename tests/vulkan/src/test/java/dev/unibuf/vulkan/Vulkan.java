package dev.unibuf.vulkan;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.lwjgl.system.MemoryStack.stackPush;
import static org.lwjgl.vulkan.KHRExternalMemoryFd.VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
import static org.lwjgl.vulkan.KHRExternalSemaphoreFd.VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME;
import static org.lwjgl.vulkan.KHRExternalSemaphoreFd.vkGetSemaphoreFdKHR;
import static org.lwjgl.vulkan.VK10.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
import static org.lwjgl.vulkan.VK10.VK_NULL_HANDLE;
import static org.lwjgl.vulkan.VK10.VK_SUCCESS;
import static org.lwjgl.vulkan.VK10.vkAllocateCommandBuffers;
import static org.lwjgl.vulkan.VK10.vkBeginCommandBuffer;
import static org.lwjgl.vulkan.VK10.vkCreateCommandPool;
import static org.lwjgl.vulkan.VK10.vkCreateDevice;
import static org.lwjgl.vulkan.VK10.vkCreateInstance;
import static org.lwjgl.vulkan.VK10.vkCreateSemaphore;
import static org.lwjgl.vulkan.VK10.vkDestroyCommandPool;
import static org.lwjgl.vulkan.VK10.vkDestroyDevice;
import static org.lwjgl.vulkan.VK10.vkDestroyInstance;
import static org.lwjgl.vulkan.VK10.vkDestroySemaphore;
import static org.lwjgl.vulkan.VK10.vkDeviceWaitIdle;
import static org.lwjgl.vulkan.VK10.vkEndCommandBuffer;
import static org.lwjgl.vulkan.VK10.vkEnumeratePhysicalDevices;
import static org.lwjgl.vulkan.VK10.vkGetDeviceQueue;
import static org.lwjgl.vulkan.VK10.vkGetPhysicalDeviceMemoryProperties;
import static org.lwjgl.vulkan.VK10.vkGetPhysicalDeviceProperties;
import static org.lwjgl.vulkan.VK10.vkQueueSubmit;
import static org.lwjgl.vulkan.VK11.VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
import static org.lwjgl.vulkan.VK12.VK_API_VERSION_1_2;
import static org.lwjgl.vulkan.VK12.VK_SEMAPHORE_TYPE_BINARY;
import static org.lwjgl.vulkan.VK12.VK_SEMAPHORE_TYPE_TIMELINE;
import static org.lwjgl.vulkan.VK12.vkWaitSemaphores;

import dev.unibuf.Descriptor;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.lwjgl.PointerBuffer;
import org.lwjgl.system.MemoryStack;
import org.lwjgl.vulkan.VkApplicationInfo;
import org.lwjgl.vulkan.VkCommandBuffer;
import org.lwjgl.vulkan.VkCommandBufferAllocateInfo;
import org.lwjgl.vulkan.VkCommandBufferBeginInfo;
import org.lwjgl.vulkan.VkCommandPoolCreateInfo;
import org.lwjgl.vulkan.VkDevice;
import org.lwjgl.vulkan.VkDeviceCreateInfo;
import org.lwjgl.vulkan.VkDeviceQueueCreateInfo;
import org.lwjgl.vulkan.VkExportSemaphoreCreateInfo;
import org.lwjgl.vulkan.VkInstance;
import org.lwjgl.vulkan.VkInstanceCreateInfo;
import org.lwjgl.vulkan.VkPhysicalDevice;
import org.lwjgl.vulkan.VkPhysicalDeviceMemoryProperties;
import org.lwjgl.vulkan.VkPhysicalDeviceProperties;
import org.lwjgl.vulkan.VkPhysicalDeviceVulkan12Features;
import org.lwjgl.vulkan.VkQueue;
import org.lwjgl.vulkan.VkSemaphoreCreateInfo;
import org.lwjgl.vulkan.VkSemaphoreGetFdInfoKHR;
import org.lwjgl.vulkan.VkSemaphoreTypeCreateInfo;
import org.lwjgl.vulkan.VkSemaphoreWaitInfo;
import org.lwjgl.vulkan.VkSubmitInfo;
import org.lwjgl.vulkan.VkTimelineSemaphoreSubmitInfo;

/** A headless Vulkan device with one queue, on the first NVIDIA card. It owns what it makes. */
final class Vulkan implements AutoCloseable {
  private static final int NVIDIA = 0x10de;

  /** On NVIDIA's cards, the first family of queues does everything. */
  static final int FAMILY = 0;

  private final Deque<Runnable> undo = new ArrayDeque<>();
  private final VkPhysicalDevice card;
  final VkDevice device;
  private final VkQueue queue;
  private final long pool;

  /** Aborts the test where there is no Vulkan for an NVIDIA card. */
  Vulkan() {
    try (MemoryStack stack = stackPush()) {
      PointerBuffer made = stack.mallocPointer(1);
      var application =
          VkApplicationInfo.calloc(stack).sType$Default().apiVersion(VK_API_VERSION_1_2);
      var wanted = VkInstanceCreateInfo.calloc(stack).sType$Default().pApplicationInfo(application);
      assumeTrue(vkCreateInstance(wanted, null, made) == VK_SUCCESS, "there is no Vulkan driver");
      VkInstance instance = new VkInstance(made.get(0), wanted);
      onClose(() -> vkDestroyInstance(instance, null));
      card = findCard(instance, stack);

      var queues =
          VkDeviceQueueCreateInfo.calloc(1, stack)
              .sType$Default()
              .queueFamilyIndex(FAMILY)
              .pQueuePriorities(stack.floats(1));
      var features =
          VkPhysicalDeviceVulkan12Features.calloc(stack).sType$Default().timelineSemaphore(true);
      PointerBuffer extensions =
          stack.pointers(
              stack.UTF8(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME),
              stack.UTF8(VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME));
      var info =
          VkDeviceCreateInfo.calloc(stack)
              .sType$Default()
              .pNext(features)
              .pQueueCreateInfos(queues)
              .ppEnabledExtensionNames(extensions);
      check(vkCreateDevice(card, info, null, made));
      device = new VkDevice(made.get(0), card, info);
      onClose(() -> vkDestroyDevice(device, null));
      vkGetDeviceQueue(device, FAMILY, 0, made);
      queue = new VkQueue(made.get(0), device);

      LongBuffer handle = stack.mallocLong(1);
      var commands = VkCommandPoolCreateInfo.calloc(stack).sType$Default().queueFamilyIndex(FAMILY);
      check(vkCreateCommandPool(device, commands, null, handle));
      pool = handle.get(0);
      onClose(() -> vkDestroyCommandPool(device, pool, null));
    }
  }

  private VkPhysicalDevice findCard(VkInstance instance, MemoryStack stack) {
    IntBuffer count = stack.ints(16);
    PointerBuffer cards = stack.mallocPointer(16);
    var properties = VkPhysicalDeviceProperties.calloc(stack);
    int found = vkEnumeratePhysicalDevices(instance, count, cards) < 0 ? 0 : count.get(0);
    for (int i = 0; i < found; i++) {
      VkPhysicalDevice candidate = new VkPhysicalDevice(cards.get(i), instance);
      vkGetPhysicalDeviceProperties(candidate, properties);
      if (properties.vendorID() == NVIDIA) {
        return candidate;
      }
    }
    undo.pop().run();
    return abort("Vulkan sees no NVIDIA card");
  }

  static void check(int status) {
    assertEquals(VK_SUCCESS, status, "the status of a Vulkan call");
  }

  void onClose(Runnable step) {
    undo.push(step);
  }

  /** Returns the first type of memory on the card among those whose bits are set. */
  int deviceMemoryType(int allowed, MemoryStack stack) {
    var properties = VkPhysicalDeviceMemoryProperties.calloc(stack);
    vkGetPhysicalDeviceMemoryProperties(card, properties);
    return IntStream.range(0, properties.memoryTypeCount())
        .filter(type -> (allowed >> type & 1) != 0)
        .filter(
            type ->
                (properties.memoryTypes(type).propertyFlags() & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
                    != 0)
        .findFirst()
        .orElseThrow();
  }

  long newSemaphore(boolean timeline) {
    try (MemoryStack stack = stackPush()) {
      var type =
          VkSemaphoreTypeCreateInfo.calloc(stack)
              .sType$Default()
              .semaphoreType(timeline ? VK_SEMAPHORE_TYPE_TIMELINE : VK_SEMAPHORE_TYPE_BINARY);
      var export =
          VkExportSemaphoreCreateInfo.calloc(stack)
              .sType$Default()
              .handleTypes(VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT);
      var info = VkSemaphoreCreateInfo.calloc(stack).sType$Default().pNext(type).pNext(export);
      LongBuffer made = stack.mallocLong(1);
      check(vkCreateSemaphore(device, info, null, made));
      long semaphore = made.get(0);
      onClose(() -> vkDestroySemaphore(device, semaphore, null));
      return semaphore;
    }
  }

  Descriptor export(long semaphore) {
    try (MemoryStack stack = stackPush()) {
      var info =
          VkSemaphoreGetFdInfoKHR.calloc(stack)
              .sType$Default()
              .semaphore(semaphore)
              .handleType(VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT);
      IntBuffer number = stack.mallocInt(1);
      check(vkGetSemaphoreFdKHR(device, info, number));
      return Descriptor.adopt(number.get(0));
    }
  }

  /** Submits what {@code steps} records, and then a signal, without waiting for either. */
  void submit(Consumer<VkCommandBuffer> steps, long semaphore, long value) {
    try (MemoryStack stack = stackPush()) {
      PointerBuffer made = stack.mallocPointer(1);
      var one =
          VkCommandBufferAllocateInfo.calloc(stack)
              .sType$Default()
              .commandPool(pool)
              .commandBufferCount(1);
      check(vkAllocateCommandBuffers(device, one, made));
      VkCommandBuffer commands = new VkCommandBuffer(made.get(0), device);
      check(vkBeginCommandBuffer(commands, VkCommandBufferBeginInfo.calloc(stack).sType$Default()));
      steps.accept(commands);
      check(vkEndCommandBuffer(commands));
      var values =
          VkTimelineSemaphoreSubmitInfo.calloc(stack)
              .sType$Default()
              .pSignalSemaphoreValues(stack.longs(value));
      var info =
          VkSubmitInfo.calloc(stack)
              .sType$Default()
              .pNext(values)
              .pCommandBuffers(made)
              .pSignalSemaphores(stack.longs(semaphore));
      check(vkQueueSubmit(queue, info, VK_NULL_HANDLE));
    }
  }

  /** Waits on the host, and returns whether a timeline reached {@code value} in time. */
  boolean reaches(long semaphore, long value, Duration timeout) {
    try (MemoryStack stack = stackPush()) {
      var info =
          VkSemaphoreWaitInfo.calloc(stack)
              .sType$Default()
              .semaphoreCount(1)
              .pSemaphores(stack.longs(semaphore))
              .pValues(stack.longs(value));
      return vkWaitSemaphores(device, info, timeout.toNanos()) == VK_SUCCESS;
    }
  }

  @Override
  public void close() {
    vkDeviceWaitIdle(device);
    undo.forEach(Runnable::run);
  }
}
