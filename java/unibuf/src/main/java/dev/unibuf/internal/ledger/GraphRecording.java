package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Native;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** One thread's recording on one stream. That thread's calls go to a native recorder meanwhile. */
public final class GraphRecording {
  /** A graph, with the entries that its steps name. */
  public record Graph(Entry entry, List<Entry> named) {}

  final long recorder;
  final Set<Entry> named = new LinkedHashSet<>();

  private GraphRecording(long recorder) {
    this.recorder = recorder;
  }

  public static Graph record(OpenStream stream, Runnable steps) {
    Objects.requireNonNull(steps, "steps");
    long recorder = Native.beginRecording(stream.handleFor("record"));
    try {
      GraphRecording recording = new GraphRecording(recorder);
      stream.recordings.put(Thread.currentThread(), recording);
      steps.run();
      List<Entry> named = List.copyOf(recording.named);
      named.forEach(entry -> entry.handleFor("record"));
      long graph = Native.finishRecording(recorder);
      return new Graph(Entry.own(stream.gpu, graph, 0, EntryKind.GRAPH, null), named);
    } finally {
      stream.recordings.remove(Thread.currentThread());
      Native.endRecording(recorder);
    }
  }
}
