package dev.unibuf;

import java.nio.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;

/**
 * One upload or download, staged in pieces through pinned memory. Each worker has two pieces, so
 * that the bus moves one while it fills or empties the other. One core copies at a fraction of the
 * bus's rate, so a large array is shared among several. No piece is large enough to hold up the
 * garbage collector.
 */
final class Transfer {
  private static final long PIECE = 4 << 20;
  private static final long SMALLEST_PIECE = 256;
  private static final int MOST_WORKERS = 8;

  /** Staging takes at most this fraction of the pinned budget. */
  private static final int BUDGET_SHARE = 4;

  private static final AllocationOptions STAGING =
      AllocationOptions.labelled("staging").withoutZeroing();

  private final GpuStream stream;
  private final boolean upload;
  private final String call;
  private final Buffer host;
  private final int elementSize;
  private final Span region;
  private final AtomicLong next = new AtomicLong();
  private final List<MappedMemory> staging = new ArrayList<>();
  private long piece;

  private Transfer(GpuStream stream, boolean upload, Buffer buffer, Region region) {
    this.stream = stream;
    this.upload = upload;
    this.call = upload ? "upload" : "download";
    this.host = Objects.requireNonNull(buffer, upload ? "source" : "target").slice();
    this.elementSize = Elements.size(host);
    this.region = Span.of(region, upload ? "target" : "source");
  }

  static void upload(GpuStream stream, Buffer source, Region target) {
    new Transfer(stream, true, source, target).run();
  }

  static void download(GpuStream stream, Region source, Buffer target) {
    new Transfer(stream, false, target, source).run();
  }

  private void run() {
    Operation announcement = new Operation(stream, call).region(region, "region").flag(upload);
    check();
    // A direct buffer may be confined to this thread.
    int cores = host.isDirect() ? 1 : Runtime.getRuntime().availableProcessors() / 2;
    int workers =
        (int) Math.max(1, Math.min(Math.min(cores, MOST_WORKERS), region.size / PIECE / 2));
    long share = Long.highestOneBit(stream.gpu.pinnedBudget.limit / BUDGET_SHARE / 2 / workers);
    piece = Math.min(region.size, Math.max(SMALLEST_PIECE, Math.min(PIECE, share)));

    int pieces = piece == region.size ? 1 : 2 * workers;
    ReadWriteLock transfers = stream.gpu.transfers;
    Lock held = lock(transfers.readLock());
    try {
      try {
        stage(pieces);
      } catch (GpuOutOfMemoryException e) {
        // Other transfers' pieces come back when those have returned and their copies are done.
        unstage();
        held.unlock();
        held = null;
        held = lock(transfers.writeLock());
        stream.gpu.streams.all().forEach(GpuStream::drain);
        stage(pieces);
      }
      announcement.run(Native::announce);
      Crew.run(
          workers,
          worker -> {
            MappedMemory first = staging.get(2 * worker);
            MappedMemory second = staging.get((2 * worker + 1) % staging.size());
            if (upload) {
              uploadPieces(first, second);
            } else {
              downloadPieces(first, second);
            }
          });
    } finally {
      unstage();
      if (held != null) {
        held.unlock();
      }
    }
  }

  private void check() {
    stream.handleFor(call);
    long bytes = (long) host.capacity() * elementSize;
    if (bytes != region.size) {
      throw new IllegalArgumentException(
          ("%s needs equal sizes, but the array or buffer has %d bytes (%d elements) and %s has %d."
                  + " Slice the region, or wrap part of the array in a buffer.")
              .formatted(call, bytes, host.capacity(), region, region.size));
    }
    if (!upload && host.isReadOnly()) {
      throw new IllegalArgumentException(
          "download cannot write to a read-only buffer: pass a writable one.");
    }
    if (!stream.gpu.capabilities().canMapHostMemory()) {
      throw new UnsupportedFeatureException(
          ("%s is not possible on %s: it stages through mapped memory, and the capability"
                  + " canMapHostMemory is false. Use a view of managed memory instead.")
              .formatted(call, stream.gpu));
    }
    Elements.probe(host);
  }

  private static Lock lock(Lock lock) {
    try {
      // An interrupt fails only a transfer that has to wait.
      if (Thread.currentThread().isInterrupted() && lock.tryLock()) {
        return lock;
      }
      lock.lockInterruptibly();
      return lock;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Waiter.interruption();
    }
  }

  private void stage(int pieces) {
    while (staging.size() < pieces) {
      staging.add(stream.gpu.allocateMapped(piece, STAGING));
    }
  }

  private void unstage() {
    staging.forEach(MappedMemory::close);
    staging.clear();
  }

  private void uploadPieces(MappedMemory first, MappedMemory second) {
    boolean useFirst = true;
    for (long at = take(); at < region.size; at = take(), useFirst = !useFirst) {
      HostRegion staged = (useFirst ? first : second).slice(0, sizeAt(at));
      try (HostView view = staged.write()) {
        Elements.move(hostAt(at), Elements.typed(view, host));
      }
      stream.copy(staged, region.slice(at, sizeAt(at)));
    }
  }

  private void downloadPieces(MappedMemory first, MappedMemory second) {
    boolean useFirst = true;
    for (long at = fetch(first), ahead; at < region.size; at = ahead, useFirst = !useFirst) {
      ahead = fetch(useFirst ? second : first);
      try (HostView view = (useFirst ? first : second).slice(0, sizeAt(at)).read()) {
        Elements.move(Elements.typed(view, host), hostAt(at));
      }
    }
  }

  /** Queues the copy of the next piece, if there is one, and returns its offset. */
  private long fetch(MappedMemory into) {
    long at = take();
    if (at < region.size) {
      stream.copy(region.slice(at, sizeAt(at)), into.slice(0, sizeAt(at)));
    }
    return at;
  }

  private long take() {
    return next.getAndAdd(piece);
  }

  private long sizeAt(long at) {
    return Math.min(piece, region.size - at);
  }

  private Buffer hostAt(long at) {
    return host.slice((int) (at / elementSize), (int) (sizeAt(at) / elementSize));
  }
}
