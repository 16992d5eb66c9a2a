package dev.unibuf;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link Texture} reads its array. It is immutable, and {@link GpuArray#newTexture} checks
 * it.
 *
 * <pre>{@code
 * Sampling.defaults().withNormalizedCoordinates().withFilter(Sampling.Filter.LINEAR)
 * }</pre>
 */
public final class Sampling {
  /** How a value is found between elements, or between levels. */
  public enum Filter {
    /** The nearest is taken. */
    NEAREST,
    /** The neighbours are interpolated. Integers need {@link Sampling#withNormalizedValues()}. */
    LINEAR
  }

  /** What a coordinate outside the array gives. */
  public enum Addressing {
    /** The element at the edge. */
    CLAMP,
    /** Zero. */
    BORDER,
    /** The array, repeated. It needs {@link Sampling#withNormalizedCoordinates()}. */
    WRAP,
    /** Like {@link #WRAP}, with every other repeat reversed. */
    MIRROR
  }

  // Where each choice starts among the words that the bridge reads. Zero is each one's default.
  private static final int FILTER = 0;
  private static final int LEVEL_FILTER = 1;
  private static final int ADDRESSING = 2;
  private static final int NORMALIZED_COORDINATES = 5;
  private static final int NORMALIZED_VALUES = 6;
  private static final int LEVELS = 7;
  private static final Sampling DEFAULTS = new Sampling(new long[10]);

  private final long[] words;

  private Sampling(long[] words) {
    this.words = words;
  }

  /**
   * Returns the defaults: nearest, clamped, coordinates in elements, values as stored, all levels.
   */
  public static Sampling defaults() {
    return DEFAULTS;
  }

  /** Chooses the filter between elements. */
  public Sampling withFilter(Filter filter) {
    return with(FILTER, Native.code(filter, "filter"));
  }

  /** Chooses the filter between levels. */
  public Sampling withLevelFilter(Filter filter) {
    return with(LEVEL_FILTER, Native.code(filter, "filter"));
  }

  /** Chooses the addressing along every axis. */
  public Sampling withAddressing(Addressing all) {
    return withAddressing(all, all, all);
  }

  /** Chooses the addressing along each axis. */
  public Sampling withAddressing(Addressing x, Addressing y, Addressing z) {
    return with(ADDRESSING, Native.code(x, "x"), Native.code(y, "y"), Native.code(z, "z"));
  }

  /** Makes coordinates run from 0 to 1. A texture over several levels needs this. */
  public Sampling withNormalizedCoordinates() {
    return with(NORMALIZED_COORDINATES, 1);
  }

  /** Gives integers of 8 or 16 bits as floats from 0 to 1, or from -1 to 1 if they are signed. */
  public Sampling withNormalizedValues() {
    return with(NORMALIZED_VALUES, 1);
  }

  /**
   * Reads only the levels from {@code first} to {@code last}, both included, so that other work may
   * write the rest meanwhile. Levels keep their numbers, and one outside gives the nearest inside.
   */
  public Sampling withLevels(int first, int last) {
    return with(LEVELS, 1, first, last);
  }

  private Sampling with(int at, long... choice) {
    long[] changed = words();
    System.arraycopy(choice, 0, changed, at, choice.length);
    return new Sampling(changed);
  }

  long[] words() {
    return words.clone();
  }

  @Override
  @SuppressWarnings("exports") // Users need no JSpecify.
  public boolean equals(@Nullable Object other) {
    return other instanceof Sampling that && Arrays.equals(words, that.words);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(words);
  }

  @Override
  public String toString() {
    return "Sampling[filter=%s, levelFilter=%s, addressing=%s, normalizedCoordinates=%s, normalizedValues=%s, levels=%s]"
        .formatted(
            Filter.values()[(int) words[FILTER]],
            Filter.values()[(int) words[LEVEL_FILTER]],
            Arrays.stream(words, ADDRESSING, ADDRESSING + 3)
                .mapToObj(mode -> Addressing.values()[(int) mode])
                .toList(),
            words[NORMALIZED_COORDINATES] != 0,
            words[NORMALIZED_VALUES] != 0,
            words[LEVELS] == 0 ? "all" : words[LEVELS + 1] + " to " + words[LEVELS + 2]);
  }
}
