package dev.unibuf.tests.errors;

import static dev.unibuf.tests.support.FlightRecords.named;
import static org.assertj.core.api.Assertions.assertThat;

import dev.unibuf.AccessConflictException;
import dev.unibuf.Attach;
import dev.unibuf.DeviceLostException;
import dev.unibuf.HostView;
import dev.unibuf.ManagedMemory;
import dev.unibuf.MappedMemory;
import dev.unibuf.SimulatedCard;
import dev.unibuf.Simulator;
import dev.unibuf.Use;
import dev.unibuf.tests.support.ChildJvm;
import dev.unibuf.tests.support.GpuSuite;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Seeing inside: hex dumps, {@code toString()}, what is unclosed, and the Flight Recorder. */
class InspectionTest extends GpuSuite {
  @Test
  void aHexDumpShowsTheBytesAndDisturbsNeitherBufferNorView() {
    MappedMemory x = mapped("x", 1, 2);
    ByteBuffer buffer = x.asByteBuffer();
    assertThat(x.hexDump()).isEqualTo("\"x\" (mapped, 8 B):\n0000  00 00 80 3F 00 00 00 40");
    assertThat(buffer.getFloat(4)).isEqualTo(2);
    try (HostView view = x.write()) {
      view.bytes().put(7, (byte) 0x41);
      assertThat(x.slice(6, 2).hexDump()).endsWith("0000  00 41");
    }
    assertThat(keep(gpu.allocateMapped(600)).hexDump()).contains("01F0  00", "88 more bytes");
  }

  @Test
  void aHexDumpSaysWhyItShowsNothing() {
    Simulator simulator = simulate();
    MappedMemory x = mapped("x", 1);
    try (Simulator.Pause pause = simulator.pause()) {
      stream.fillFloats(x, 2);
      assertThat(x.hexDump()).endsWith("the GPU holds it, with work in flight");
    }
    stream.synchronize();
    assertThat(x.hexDump()).endsWith("00 00 00 40");
    stream.lend(
        List.of(Use.write(x)), loan -> assertThat(x.hexDump()).contains("the GPU holds it"));
    simulator.faultNextWork();
    stream.fillFloats(x, 3);
    assertRefused(DeviceLostException.class, stream::synchronize);
    assertThat(x.hexDump()).contains("the GPU is lost");
    x.close();
    assertThat(x.hexDump()).endsWith("it is closed");
  }

  @Test
  void aHexDumpStaysOffGlobalMemoryWhileALimitedCardWorks() {
    Simulator simulator = simulate(SimulatedCard.limited());
    ManagedMemory global = managed("global", Attach.GLOBAL, 1);
    try (Simulator.Pause pause = simulator.pause()) {
      stream.fillFloats(mapped("unrelated", 1), 2);
      assertThat(global.hexDump()).contains("the GPU holds it");
    }
  }

  @Test
  void toStringNamesThingsAfterTheirGpuIsClosed() {
    MappedMemory x = mapped("x", 1, 2);
    HostView view = keep(x.slice(4, 4).read());
    List<Object> things = List.of(x, view, newStream("side"), gpu.stats(), gpu);
    gpu.close();
    assertThat(things.toString())
        .contains(
            "\"x\" (mapped, 8 B)",
            "read() view of bytes [4, 8)",
            "stream \"side\"",
            "8 B requested",
            "closed");
  }

  /** The compiler infers the classes' shared superclass here, which must be public. */
  @Test
  void memoryOfDifferentKindsSharesAListWithoutNamingAType() {
    var all = List.of(gpu.allocateMapped(4), gpu.allocateManaged(4, Attach.HOST));
    assertThat(all).map(memory -> memory.getInt(0)).containsExactly(0, 0);
    List.of(all.get(0), gpu.allocateDevice(4)).forEach(memory -> memory.close());
    assertThat(gpu.unclosed()).singleElement().asString().contains("managed");
    all.get(1).close();
  }

  @Test
  void unclosedNamesExactlyWhatIsOpen() {
    assertThat(gpu.unclosed()).isEmpty();
    keep(stream.recordEvent());
    try (MappedMemory x = gpu.allocateMapped(4, labelled("x"));
        var side = gpu.newStream("side")) {
      assertThat(gpu.unclosed()).containsExactly("\"x\" (mapped, 4 B)", "stream \"side\"");
    }
    assertThat(gpu.unclosed()).isEmpty();
  }

  @Test
  void theFlightRecorderSeesAllocationsWaitsRevocationsAndRefusals(@TempDir Path folder)
      throws Exception {
    Path file = folder.resolve("run.jfr");
    try (Recording recording = new Recording()) {
      recording.start();
      MappedMemory x = mapped("recorded", 1, 2);
      ByteBuffer buffer = x.asByteBuffer();
      stream.fillFloats(x, 3);
      assertRevoked(buffer);
      // Only now: the recorder's first event of a type can outlast the delay on a GPU.
      delay(stream);
      stream.fillFloats(x, 3);
      try (HostView view = x.read()) {
        assertRefused(AccessConflictException.class, () -> stream.fillFloats(x, 4));
      }
      recording.dump(file);
    }
    List<RecordedEvent> events = RecordingFile.readAllEvents(file);
    assertThat(named(events, "Allocation"))
        .anyMatch(
            e ->
                e.getString("label").equals("recorded")
                    && e.getString("kind").equals("mapped")
                    && e.getLong("bytes") == 8);
    assertThat(named(events, "Revocation"))
        .map(e -> e.getString("cause"))
        .containsExactly("fill on stream \"default\"");
    assertThat(named(events, "Wait")).anyMatch(e -> e.getDuration().toNanos() > 0);
    assertThat(named(events, "Refusal"))
        .singleElement()
        .matches(e -> e.getString("message").contains("open read view"));
  }

  @Test
  void theLibraryRunsWithoutTheFlightRecorder() throws Exception {
    String modules =
        Runtime.version().feature() == 17 ? "java.base,jdk.incubator.foreign" : "java.base";
    assertThat(new ChildJvm().java("--limit-modules", modules, "-jar", ChildJvm.JAR).succeeded())
        .contains("285.0");
  }
}
