package dev.unibuf;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the operating system knows a shared object by. It owns nothing. */
final class SystemHandle {
  /** In the bridge's order. */
  enum Type {
    OWNED,
    NUMBER,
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

  /** Returns the handle and then two more words, as the bridge reads them. */
  long[] words(String call, long third, long fourth) {
    long named = owner == null ? value : owner.handleFor(call);
    return new long[] {Native.code(type, "type"), named, third, fourth};
  }

  @Override
  public String toString() {
    if (owner != null) {
      return owner.toString();
    }
    return type == Type.NUMBER ? "descriptor " + value : "%s handle %#x".formatted(type, value);
  }
}
