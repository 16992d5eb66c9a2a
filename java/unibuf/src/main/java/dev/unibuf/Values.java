package dev.unibuf;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Codes.Access;
import dev.unibuf.internal.bridge.Codes.ArrayElement;
import dev.unibuf.internal.bridge.Native;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;

/**
 * Single values and whole arrays, copied to and from a region. No buffer is handed out, so native
 * code does that in one brief access where it can. A view does the waiting, revoking and refusing.
 */
final class Values {
  private Values() {}

  /** Returns a value's bits in the low end of a {@code long}. */
  static long get(HostSpan span, long offset, int size) {
    try {
      long bits = Native.readValue(span.entry.handle, span.startOf(offset, size), size);
      return bits != Codes.NOT_READ ? bits : getThroughView(span.slice(offset, size), size);
    } finally {
      Reference.reachabilityFence(span);
    }
  }

  static void set(HostSpan span, long offset, int size, long bits) {
    try {
      if (!Native.writeValue(span.entry.handle, span.startOf(offset, size), size, bits)) {
        setThroughView(span.slice(offset, size), size, bits);
      }
    } finally {
      Reference.reachabilityFence(span);
    }
  }

  private static long getThroughView(HostRegion value, int size) {
    try (HostView view = value.read()) {
      ByteBuffer bytes = view.bytes();
      return switch (size) {
        case Byte.BYTES -> bytes.get();
        case Short.BYTES -> bytes.getShort();
        case Integer.BYTES -> bytes.getInt();
        default -> bytes.getLong();
      };
    }
  }

  private static void setThroughView(HostRegion value, int size, long bits) {
    try (HostView view = value.overwrite()) {
      ByteBuffer bytes = view.bytes();
      switch (size) {
        case Byte.BYTES -> bytes.put((byte) bits);
        case Short.BYTES -> bytes.putShort((short) bits);
        case Integer.BYTES -> bytes.putInt((int) bits);
        default -> bytes.putLong(bits);
      }
    }
  }

  /** Copies all of an array, which has {@code length} elements of that type. */
  static void copy(
      HostRegion region,
      long offset,
      Access access,
      Object array,
      ArrayElement element,
      int length) {
    long size = (long) length * sizeOf(element);
    if (region instanceof HostSpan span && size <= Codes.LARGEST_BRIEF_ACCESS) {
      try {
        long start = span.startOf(offset, size);
        if (Native.copyArray(span.entry.handle, start, access, array, element, length)) {
          return;
        }
      } finally {
        Reference.reachabilityFence(span);
      }
    }
    if (access == Access.READ) {
      getThroughView(region.slice(offset, size), array, element);
    } else {
      putThroughView(region.slice(offset, size), array, element);
    }
  }

  private static int sizeOf(ArrayElement element) {
    return switch (element) {
      case BYTE -> Byte.BYTES;
      case SHORT -> Short.BYTES;
      case INT, FLOAT -> Integer.BYTES;
      case LONG, DOUBLE -> Long.BYTES;
    };
  }

  private static void getThroughView(HostRegion part, Object array, ArrayElement element) {
    try (HostView view = part.read()) {
      switch (element) {
        case BYTE -> view.bytes().get((byte[]) array);
        case SHORT -> view.shorts().get((short[]) array);
        case INT -> view.ints().get((int[]) array);
        case LONG -> view.longs().get((long[]) array);
        case FLOAT -> view.floats().get((float[]) array);
        case DOUBLE -> view.doubles().get((double[]) array);
      }
    }
  }

  private static void putThroughView(HostRegion part, Object array, ArrayElement element) {
    // A user's mock may know nothing of overwrite().
    try (HostView view = part instanceof HostSpan ? part.overwrite() : part.write()) {
      switch (element) {
        case BYTE -> view.bytes().put((byte[]) array);
        case SHORT -> view.shorts().put((short[]) array);
        case INT -> view.ints().put((int[]) array);
        case LONG -> view.longs().put((long[]) array);
        case FLOAT -> view.floats().put((float[]) array);
        case DOUBLE -> view.doubles().put((double[]) array);
      }
    }
  }
}
