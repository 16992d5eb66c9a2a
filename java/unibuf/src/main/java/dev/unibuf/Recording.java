package dev.unibuf;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** One thread's recording on one stream. That thread's calls go to a native recorder meanwhile. */
final class Recording {
  final long recorder;
  final Set<Allocation> named = new LinkedHashSet<>();

  private Recording(long recorder) {
    this.recorder = recorder;
  }

  static GpuGraph record(GpuStream stream, Map<Thread, Recording> recordings, Runnable steps) {
    Objects.requireNonNull(steps, "steps");
    long recorder = Native.beginRecording(stream.handleFor("record"));
    try {
      Recording recording = new Recording(recorder);
      recordings.put(Thread.currentThread(), recording);
      steps.run();
      List<Allocation> named = List.copyOf(recording.named);
      named.forEach(allocation -> allocation.handleFor("record"));
      long graph = Native.finishRecording(recorder);
      return new GpuGraph(Allocation.own(stream.gpu, graph, 0, Kind.GRAPH, null), named);
    } finally {
      recordings.remove(Thread.currentThread());
      Native.endRecording(recorder);
    }
  }
}
