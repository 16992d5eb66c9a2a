package dev.unibuf;

/**
 * The bytes are held: by an open view, by a channel's I/O, or by GPU work that outlasted a timeout.
 * The call changed nothing, but that buffers may have been revoked before a channel stood in the
 * way.
 */
public final class AccessConflictException extends GpuException {
  private static final long serialVersionUID = 1L;

  AccessConflictException(String message) {
    super(message);
  }
}
