package dev.unibuf.internal.bridge;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Lays a value out as the {@code long[]} that {@code bridge/words.rs} reads. */
public final class WordWriter {
  /** One of the {@link Layouts} that Java sends. */
  public interface Layout {
    void writeTo(WordWriter out);
  }

  private long[] words = new long[(int) Codes.USUAL_WORDS];

  /** The first word is kept for this. */
  private int count = 1;

  static long[] of(Layout value) {
    WordWriter out = new WordWriter();
    value.writeTo(out);
    return out.words();
  }

  long[] words() {
    words[0] = count;
    return words;
  }

  public void write(long word) {
    if (count == words.length) {
      words = Arrays.copyOf(words, 2 * count);
    }
    words[count++] = word;
  }

  void write(boolean flag) {
    write(flag ? 1L : 0L);
  }

  void write(double number) {
    write(Double.doubleToRawLongBits(number));
  }

  void write(byte[] bytes) {
    write(bytes.length);
    ByteBuffer padded =
        ByteBuffer.wrap(Arrays.copyOf(bytes, bytes.length + Long.BYTES - 1))
            .order(ByteOrder.LITTLE_ENDIAN);
    while (padded.remaining() >= Long.BYTES) {
      write(padded.getLong());
    }
  }
}
