package dev.unibuf;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * One launch, as a {@link Simulator.StandIn} sees it. Arguments are counted from 0. Its buffers are
 * in native byte order, read-only where the launch declared a read, and good only on the stand-in's
 * thread and until it returns.
 *
 * <p>A {@link Texture} or a {@link Surface} arrives as a region that holds the elements of its
 * levels, packed one after another. Nothing is filtered.
 */
public final class KernelCall {
  // Each argument is an address, a size and a kind.
  private static final int WORDS_PER_ARGUMENT = 3;
  private static final int WRITTEN_REGION = 1;
  private static final int VALUE = 2;

  private final long[] words;
  private final Thread thread = Thread.currentThread();
  private final List<Scope> scopes = new ArrayList<>();
  private boolean ended;

  KernelCall(long[] words) {
    this.words = words;
  }

  /** Returns the launch's grid, block and shared memory. A stand-in runs once for all of it. */
  public LaunchShape shape() {
    return new LaunchShape(Arrays.copyOf(words, LaunchShape.WORDS));
  }

  /** Returns how many arguments the launch has. */
  public int argumentCount() {
    return (words.length - LaunchShape.WORDS) / WORDS_PER_ARGUMENT;
  }

  /** Returns a new buffer over a region, or over the bytes of any other argument. */
  public ByteBuffer bytes(int index) {
    if (!thread.equals(Thread.currentThread()) || ended) {
      throw new IllegalStateException(
          "a KernelCall is good only on its stand-in's thread, and until the stand-in returns.");
    }
    int at = start(index);
    long size = words[at + 1];
    if (size > Scope.LARGEST_BUFFER) {
      throw new UnsupportedFeatureException(
          "argument %d has %d bytes, but a stand-in's buffer holds just under 2 GiB: pass a slice."
              .formatted(index, size));
    }
    Scope scope = new Scope(this, words[at], size, false, words[at + 2] == WRITTEN_REGION);
    scopes.add(scope);
    return scope.buffer.duplicate().order(ByteOrder.nativeOrder());
  }

  /** Returns a new buffer of {@code int} over a region. */
  public IntBuffer ints(int index) {
    return bytes(index).asIntBuffer();
  }

  /** Returns a new buffer of {@code float} over a region. */
  public FloatBuffer floats(int index) {
    return bytes(index).asFloatBuffer();
  }

  /** Returns a new buffer of {@code double} over a region. */
  public DoubleBuffer doubles(int index) {
    return bytes(index).asDoubleBuffer();
  }

  /** Returns an {@code int} argument. */
  public int getInt(int index) {
    return value(index, Integer.BYTES).getInt();
  }

  /** Returns a {@code long} argument. */
  public long getLong(int index) {
    return value(index, Long.BYTES).getLong();
  }

  /** Returns a {@code float} argument. */
  public float getFloat(int index) {
    return value(index, Float.BYTES).getFloat();
  }

  /** Returns a {@code double} argument. */
  public double getDouble(int index) {
    return value(index, Double.BYTES).getDouble();
  }

  private ByteBuffer value(int index, int size) {
    int at = start(index);
    if (words[at + 2] != VALUE || words[at + 1] != size) {
      throw new IllegalArgumentException(
          "argument %d is a %s of %d bytes, not a number of %d bytes."
              .formatted(index, words[at + 2] == VALUE ? "value" : "region", words[at + 1], size));
    }
    return bytes(index);
  }

  private int start(int index) {
    return LaunchShape.WORDS + WORDS_PER_ARGUMENT * Objects.checkIndex(index, argumentCount());
  }

  void end() {
    ended = true;
    scopes.forEach(scope -> scope.close("the end of a stand-in"));
  }
}
