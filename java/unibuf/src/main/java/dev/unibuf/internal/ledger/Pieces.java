package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.platform.Headroom;
import dev.unibuf.internal.platform.Scope;
import dev.unibuf.internal.platform.TypedBuffers;
import java.lang.ref.Reference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * Moves a transfer's data in pieces, through slots of staging memory. Each worker has two slots, so
 * that the bus moves one piece while it fills or empties the other. One core copies at a fraction
 * of the bus's rate, so a large array is shared among several. No piece is large enough to hold up
 * the garbage collector.
 */
final class Pieces {
  static final long LARGEST_PIECE = 4 << 20;
  private static final long SMALLEST_PIECE = 256;
  private static final int MOST_WORKERS = 8;

  /** All staging takes at most this fraction of the pinned budget, so no transfer asks for more. */
  private static final int BUDGET_SHARE = 4;

  private final Transfer transfer;
  private final OpenGpu gpu;
  private final long size;
  private final long handle;
  private final Layouts.Staging staging;
  private final long piece;
  private final int slots;
  private final Buffer host;
  private final boolean upload;
  private final AtomicLong next = new AtomicLong();

  private Pieces(Transfer transfer, long handle, Buffer host, boolean upload) {
    this.transfer = transfer;
    this.gpu = transfer.stream.gpu;
    this.host = host;
    this.upload = upload;
    this.size = transfer.region.size();
    this.handle = handle;
    this.staging = Native.stagingOf(handle);
    this.piece = staging.piece();
    this.slots = staging.slots().size();
  }

  /** Moves all of {@code host}, which the transfer has checked. */
  static void move(Transfer transfer, Buffer host) {
    long size = transfer.region.size();
    OpenGpu gpu = transfer.stream.gpu;
    long largest = gpu.largestPiece;
    // A direct buffer may be confined to this thread.
    int cores =
        host.isDirect() || size <= largest ? 1 : Runtime.getRuntime().availableProcessors() / 2;
    int workers = (int) Math.max(1, Math.min(Math.min(cores, MOST_WORKERS), size / largest / 2));
    long share = Long.highestOneBit(gpu.pinnedBudget.limit / BUDGET_SHARE / 2 / workers);
    long piece = Math.min(Math.min(size, largest), Math.max(SMALLEST_PIECE, share));

    long handle = stage(transfer, piece, piece == size ? 1 : 2 * workers);
    try {
      if (transfer.delivery == null) {
        new Pieces(transfer, handle, host, transfer.upload).run();
      } else {
        deliver(transfer, handle, host);
      }
    } finally {
      Native.endTransfer(handle);
      Reference.reachabilityFence(transfer);
    }
  }

  /** Never touches {@code target}, which may be revoked by then. */
  private static void deliver(Transfer transfer, long handle, Buffer target) {
    ByteBuffer bytes =
        ByteBuffer.allocate((int) transfer.region.size()).order(TypedBuffers.order(target));
    Pieces back = new Pieces(transfer, handle, bytes, true);
    new Pieces(transfer, handle, TypedBuffers.typed(bytes, target), false).run();
    back.share();
    // A buffer that has survived can be read as soon as the download returns.
    for (int slot = 0; slot < back.slots; slot++) {
      back.awaitSlot(slot);
    }
  }

  private static long stage(Transfer transfer, long piece, int slots) {
    Codes.Access access = transfer.upload ? Codes.Access.WRITE : Codes.Access.READ;
    return transfer.stream.gpu.pinnedBudget.take(
        0,
        retryWhenFull -> {
          Layouts.Region region = transfer.region.regionFor(transfer.call);
          Layouts.Region delivery =
              transfer.delivery == null ? null : transfer.delivery.regionFor(transfer.call);
          return Native.stage(
              transfer.stream.handleFor(transfer.call),
              new Layouts.TransferRequest(region, access, delivery, piece, slots, retryWhenFull));
        });
  }

  private void run() {
    if (!staging.beginsWithItsPiece()) {
      // Once it is open, others wait for its end.
      Headroom.require();
      begin();
      share();
    } else if (upload) {
      copy(0, 0);
      begin();
    } else {
      begin();
      gpu.await(Native.slotFree(handle, 0));
      copy(0, 0);
    }
  }

  private void share() {
    TransferWorkers.run(Math.max(1, slots / 2), this::work, () -> next.set(size));
  }

  /** Has the transfer accepted. This is the last step that an interrupt can stop. */
  private void begin() {
    LongSupplier begin = () -> Calls.make(gpu, ticket -> Native.beginTransfer(handle, ticket));
    long arrival;
    try {
      arrival = begin.getAsLong();
    } catch (RuntimeException e) {
      arrival = gpu.deviceBudget.retryAfterCollection(e, List.of(transfer.region.entry()), begin);
    }
    gpu.await(arrival);
  }

  private void work(int worker) {
    int first = 2 * worker;
    int second = Math.min(first + 1, slots - 1);
    if (upload) {
      upload(first, second);
    } else {
      download(first, second);
    }
  }

  private void upload(int first, int second) {
    for (int own = first; ; own = first + second - own) {
      long at = next.getAndAdd(piece);
      if (at >= size) {
        return;
      }
      // An upload that fits its staging has not waited for the stream, and must not do so here.
      int slot = size <= piece * slots ? (int) (at / piece) : own;
      awaitSlot(slot);
      copy(slot, at);
      Native.queuePiece(handle, slot, at);
    }
  }

  private void download(int first, int second) {
    long at = fetch(first);
    for (int slot = first; at < size; slot = first + second - slot) {
      long ahead = first == second ? size : fetch(first + second - slot);
      awaitSlot(slot);
      copy(slot, at);
      at = first == second ? fetch(slot) : ahead;
    }
  }

  /** Queues the copy of the next piece, if there is one, and returns its offset. */
  private long fetch(int slot) {
    long at = next.getAndAdd(piece);
    if (at < size) {
      Native.queuePiece(handle, slot, at);
    }
    return at;
  }

  private void awaitSlot(int slot) {
    gpu.awaitUninterruptibly(Native.slotFree(handle, slot));
  }

  /** Copies the piece at {@code at} between the user's buffer and a slot. */
  private void copy(int slot, long at) {
    long bytes = Math.min(piece, size - at);
    int elementSize = TypedBuffers.size(host);
    Buffer part = host.slice((int) (at / elementSize), (int) (bytes / elementSize));
    Scope scope = new Scope("staging", staging.slots().get(slot), bytes, false, true);
    try {
      Buffer staged = TypedBuffers.typed(scope.buffer, host);
      TypedBuffers.move(upload ? part : staged, upload ? staged : part);
    } finally {
      scope.close(transfer.call);
    }
  }
}
