package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Layouts;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.List;

/**
 * One operation on a stream. It checks that what the operation names is open, and keeps that
 * reachable until the ledger has it.
 */
public final class Operation {
  /** The native call that queues an operation. */
  public interface Queueing {
    long call(long stream, long ticket);
  }

  private final OpenStream stream;
  private final String call;
  private Entry[] operands = new Entry[4];
  private int count;

  /** Messages name the operation as {@code call}. */
  public Operation(OpenStream stream, String call) {
    this.stream = stream;
    this.call = call;
  }

  /** Returns the handle of something that the operation uses. */
  public long use(Entry entry) {
    if (count == operands.length) {
      operands = Arrays.copyOf(operands, 2 * count);
    }
    operands[count++] = entry;
    return entry.handleFor(call);
  }

  /** Returns bytes that the operation uses, as the bridge takes them. */
  public Layouts.Region use(Range range) {
    return new Layouts.Region(use(range.entry()), range.offset(), range.size());
  }

  /** Makes the call until no obstacle is left, and returns its result. */
  public long run(Queueing queueing) {
    try {
      long result;
      try {
        result = make(queueing);
      } catch (RuntimeException e) {
        result = stream.gpu.deviceBudget.retryAfterCollection(e, named(), () -> make(queueing));
      }
      GraphRecording recording = stream.recording();
      if (recording != null) {
        recording.named.addAll(named());
      }
      return result;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private List<Entry> named() {
    return Arrays.asList(operands).subList(0, count);
  }

  private long make(Queueing queueing) {
    return Calls.make(stream.gpu, ticket -> queueing.call(stream.handleFor(call), ticket));
  }
}
