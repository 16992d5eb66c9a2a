package dev.unibuf.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.MemoryStats;
import dev.unibuf.MirroredMemory;
import java.util.List;

/** A suite that watches what mirrored memory moves. */
public abstract class MirroredSuite extends GpuSuite {
  private long toDevice;
  private long toHost;

  protected final MirroredMemory mirrored(String label, float... values) {
    MirroredMemory memory =
        keep(gpu.allocateMirrored(Floats.bytes(values.length), labelled(label)));
    Floats.write(memory, values);
    return memory;
  }

  /** Asserts the bytes that have been copied each way since the last such assertion. */
  protected final void assertMoved(long up, long down) {
    MemoryStats.Mirrored now = gpu.stats().mirrored();
    assertThat(List.of(now.bytesToDevice() - toDevice, now.bytesToHost() - toHost))
        .as("the bytes to the device and to the host")
        .containsExactly(up, down);
    toDevice = now.bytesToDevice();
    toHost = now.bytesToHost();
  }
}
