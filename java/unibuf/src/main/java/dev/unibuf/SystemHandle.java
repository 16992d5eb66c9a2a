package dev.unibuf;

import dev.unibuf.internal.bridge.Layouts;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the operating system knows a shared object by. It owns nothing. */
final class SystemHandle {
  enum Type {
    OWNED,
    BORROWED,
    NT,
    KMT
  }

  private final Type type;
  private final long value;
  private final @Nullable Descriptor owner;

  SystemHandle(Type type, long value) {
    this.type = type;
    this.value = value;
    this.owner = null;
  }

  SystemHandle(Descriptor owner) {
    this.type = Type.OWNED;
    this.value = 0;
    this.owner = Objects.requireNonNull(owner, "descriptor");
  }

  Layouts.SystemHandle layoutFor(String call) {
    return switch (type) {
      case OWNED -> new Layouts.SystemHandle.Owned(Objects.requireNonNull(owner).handleFor(call));
      case BORROWED -> new Layouts.SystemHandle.Borrowed(value);
      case NT -> new Layouts.SystemHandle.Nt(value);
      case KMT -> new Layouts.SystemHandle.Kmt(value);
    };
  }

  @Override
  public String toString() {
    if (owner != null) {
      return owner.toString();
    }
    return type == Type.BORROWED ? "descriptor " + value : "%s handle %#x".formatted(type, value);
  }
}
