package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.platform.Failure;
import dev.unibuf.internal.platform.TypedBuffers;
import java.lang.ref.Reference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The checks of an upload or a download, and its way round a buffer that it would revoke. */
public final class Transfer {
  final OpenStream stream;
  final boolean upload;
  final String call;
  final Range region;

  /**
   * For a download into a buffer that it may revoke, that buffer's bytes. The data then comes down
   * to the heap, and goes up again to there, all as one operation.
   */
  @Nullable Range delivery;

  private Transfer(OpenStream stream, boolean upload, Range region) {
    this.stream = stream;
    this.upload = upload;
    this.call = upload ? "upload" : "download";
    this.region = region;
  }

  public static void upload(OpenStream stream, Buffer source, Range target) {
    Buffer host = source.slice();
    Transfer transfer = new Transfer(stream, true, target);
    transfer.check(host);
    if (target.size() == 0) {
      transfer.announce();
      return;
    }
    if (transfer.revocableBytesAt(host).isPresent()) {
      Buffer copy =
          TypedBuffers.typed(
              ByteBuffer.allocate((int) transfer.region.size()).order(ByteOrder.nativeOrder()),
              host);
      TypedBuffers.move(host, copy);
      host = copy.clear();
    }
    Pieces.move(transfer, host);
  }

  public static void download(OpenStream stream, Range source, Buffer target) {
    Buffer host = target.slice();
    Transfer transfer = new Transfer(stream, false, source);
    transfer.check(host);
    if (source.size() == 0) {
      transfer.announce();
      return;
    }
    // A writable buffer over memory that was registered read-only is the user's own.
    transfer.delivery =
        transfer.revocableBytesAt(host).filter(bytes -> !bytes.entry().readOnly).orElse(null);
    Pieces.move(transfer, host);
  }

  /** Has the ledger judge the transfer, and moves nothing. */
  private void announce() {
    Operation announce = new Operation(stream, call);
    Layouts.Region bytes = announce.use(region);
    Codes.Access access = upload ? Codes.Access.WRITE : Codes.Access.READ;
    announce.run((on, ticket) -> Native.announce(on, bytes, access, ticket));
  }

  private void check(Buffer host) {
    region.entry().checkOpen(call);
    stream.checkOpen(call);
    long bytes = (long) host.capacity() * TypedBuffers.size(host);
    if (bytes != region.size()) {
      throw new IllegalArgumentException(
          ("%s needs equal sizes, but the array or buffer has %d bytes (%d elements) and %s has %d."
                  + " Slice the region, or wrap part of the array in a buffer.")
              .formatted(call, bytes, host.capacity(), region, region.size()));
    }
    if (!upload && host.isReadOnly()) {
      throw new IllegalArgumentException(
          "download cannot write to a read-only buffer: pass a writable one.");
    }
    if (!stream.gpu.card.canMapHostMemory()) {
      throw Failure.UNSUPPORTED.exception(
          ("%s is not possible on %s: it stages through mapped memory, and the capability"
                  + " canMapHostMemory is false. Use a view of managed memory instead.")
              .formatted(call, stream.gpu));
    }
    if (bytes > 0) {
      TypedBuffers.probe(host);
    }
  }

  /**
   * Returns the memory under {@code host} if that is one of unibuf's buffers, which this transfer
   * revokes as any work would: on a limited card, or where it also covers the region.
   */
  private Optional<Range> revocableBytesAt(Buffer host) {
    if (!host.isDirect()) {
      return Optional.empty();
    }
    try {
      Layouts.Region bytes = region.regionFor(call);
      Layouts.BufferStart found = Native.revocableBytesAt(stream.handleFor(call), bytes, host);
      return found == null
          ? Optional.empty()
          : Buffers.ownerOf(found.memory())
              .map(owner -> new Range(owner, found.offset(), region.size()));
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
