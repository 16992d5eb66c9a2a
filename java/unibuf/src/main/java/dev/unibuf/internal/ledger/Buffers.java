package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.platform.FlightEvents;
import dev.unibuf.internal.platform.Scope;
import dev.unibuf.internal.waiting.Waiter;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One allocation's buffers from {@code asByteBuffer()}. A claim and its scope begin and end under
 * this object's lock, so whoever is told to revoke a claim finds its scope.
 */
public final class Buffers {
  private static final int REMEMBERED_REVOCATIONS = 16;
  private static final int MOST_RANGES = 65_536;

  /** Weak, or no allocation with a buffer could ever become unreachable. */
  private static final Map<Long, WeakReference<Buffers>> BY_MEMORY = new ConcurrentHashMap<>();

  private record Revocation(long offset, long size, String text) {}

  private final Entry entry;
  private final Map<Long, Scope> scopes = new HashMap<>();
  private final Deque<Revocation> revocations = new ArrayDeque<>(0);

  Buffers(Entry entry) {
    this.entry = entry;
  }

  public ByteBuffer open(Range range) {
    if (range.size() == 0) {
      // It needs no claim and no revoking, but the same checks.
      Calls.make(entry.gpu, ticket -> Claims.open(range, HostAccess.BUFFER));
      ByteBuffer empty = ByteBuffer.allocateDirect(0);
      return (entry.readOnly ? empty.asReadOnlyBuffer() : empty).order(ByteOrder.nativeOrder());
    }
    ByteBuffer[] buffer = new ByteBuffer[1];
    long opened = Calls.make(entry.gpu, ticket -> tryOpen(range, buffer));
    Claims.settle(range, HostAccess.BUFFER, opened, Waiter.FOREVER);
    return buffer[0];
  }

  private synchronized long tryOpen(Range range, ByteBuffer[] buffer) {
    // A StackOverflowError can leave a concurrent map's computeIfAbsent holding its bin for good.
    BY_MEMORY.putIfAbsent(entry.handle, new WeakReference<>(this));
    try {
      long opened = Claims.open(range, HostAccess.BUFFER);
      if (opened > 0) {
        checkRoom(range, Claims.id(opened));
        // If this throws, the claim has no scope, and the next revocation simply ends it.
        Scope scope =
            scopes.computeIfAbsent(Claims.id(opened), id -> range.newScope(true, !entry.readOnly));
        if (scope.isClosed()) {
          // Another thread is half way through revoking this claim.
          return Codes.BUSY;
        }
        buffer[0] = scope.buffer.duplicate().order(ByteOrder.nativeOrder());
      }
      return opened;
    } finally {
      forgetIfEmpty();
    }
  }

  /** Each range has a scope until it is revoked, whether or not its buffers are still wanted. */
  private void checkRoom(Range range, long claim) {
    if (scopes.size() >= MOST_RANGES && !scopes.containsKey(claim)) {
      Native.endClaim(entry.handle, range.offset(), range.size(), claim);
      throw new IllegalStateException(
          ("asByteBuffer() cannot cover %s: that memory has buffers over %d other ranges, the limit."
                  + " Take one buffer and slice it, or use views.")
              .formatted(range, MOST_RANGES));
    }
  }

  /** Revokes every buffer that a reservation names, and then throws if one would not go in time. */
  static void revokeAll(long ticket, long timeoutNanos) {
    List<Layouts.BufferName> names = Native.buffersToRevoke(ticket);
    String cause = Native.causeOfRevocation(ticket);
    Scope.Retries retries = null;
    while (true) {
      List<Layouts.BufferName> left = new ArrayList<>();
      Scope held = null;
      for (Layouts.BufferName name : names) {
        Scope scope = tryRevoke(name.memory(), name.offset(), name.size(), name.claim(), cause);
        if (scope != null) {
          held = scope;
          left.add(name);
        }
      }
      if (held == null) {
        return;
      }
      retries = retries != null ? retries : new Scope.Retries(timeoutNanos);
      if (!retries.pause()) {
        throw held.refusal(cause);
      }
      names = left;
    }
  }

  /** Returns the allocation with this handle, if it has buffers. */
  static Optional<Entry> ownerOf(long memory) {
    return Optional.ofNullable(of(memory)).map(buffers -> buffers.entry);
  }

  private static @Nullable Buffers of(long memory) {
    Reference<Buffers> known = BY_MEMORY.get(memory);
    return known == null ? null : known.get();
  }

  /** Returns the buffer's scope if something holds that open, and otherwise null. */
  private static @Nullable Scope tryRevoke(
      long memory, long offset, long size, long claim, String cause) {
    Buffers owner = of(memory);
    if (owner == null) {
      Native.endClaim(memory, offset, size, claim);
      return null;
    }
    Scope scope = owner.scopeOf(claim);
    if (scope != null) {
      Runnable timed = FlightEvents.beginRevocation(owner.entry.label(), cause);
      if (!scope.tryCloseShared()) {
        return scope;
      }
      FlightEvents.end(timed);
    }
    owner.endClaim(offset, size, claim, cause);
    return null;
  }

  private synchronized void endClaim(long offset, long size, long claim, String cause) {
    Native.endClaim(entry.handle, offset, size, claim);
    if (scopes.remove(claim) != null) {
      String text =
          "the buffer over bytes [%s, %s) of %s was revoked by %s, in thread \"%s\""
              .formatted(offset, offset + size, entry, cause, Thread.currentThread().getName());
      entry.gpu.journal.revoked(text);
      revocations.addFirst(new Revocation(offset, size, text));
      if (revocations.size() > REMEMBERED_REVOCATIONS) {
        revocations.removeLast();
      }
    }
    forgetIfEmpty();
  }

  private synchronized @Nullable Scope scopeOf(long claim) {
    return scopes.get(claim);
  }

  private void forgetIfEmpty() {
    if (scopes.isEmpty()) {
      forget(entry.handle);
    }
  }

  static void forget(long memory) {
    BY_MEMORY.remove(memory);
  }

  public synchronized Optional<String> lastRevocation(long offset, long size) {
    return revocations.stream()
        .filter(last -> last.offset < offset + size && offset < last.offset + last.size)
        .findFirst()
        .map(Revocation::text);
  }
}
