package dev.unibuf;

import java.lang.ref.Reference;
import java.util.HexFormat;

/** The start of a region as text. */
final class HexDump {
  private static final int MOST_BYTES = 512;
  private static final int LINE = 16;
  private static final HexFormat HEX = HexFormat.ofDelimiter(" ").withUpperCase();

  private HexDump() {}

  static String of(HostSpan span) {
    byte[] bytes;
    try {
      if (!span.allocation.isOpen()) {
        return span + ": it is closed";
      }
      bytes = Native.peek(span.allocation.handle, span.offset, Math.min(span.size, MOST_BYTES));
    } catch (GpuException | IllegalStateException e) {
      return span + ": " + e.getMessage();
    } finally {
      Reference.reachabilityFence(span);
    }
    StringBuilder text = new StringBuilder(span + ":");
    for (int at = 0; at < bytes.length; at += LINE) {
      text.append("\n%04X  ".formatted(at));
      text.append(HEX.formatHex(bytes, at, Math.min(at + LINE, bytes.length)));
    }
    return span.size > MOST_BYTES
        ? text + "\n... and " + (span.size - MOST_BYTES) + " more bytes: slice to see them"
        : text.toString();
  }
}
