package dev.unibuf;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.platform.Scope;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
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
  private final Layouts.StandInCall launch;
  private final Thread thread = Thread.currentThread();
  private final List<Scope> scopes = new ArrayList<>();
  private boolean ended;

  KernelCall(Layouts.StandInCall launch) {
    this.launch = launch;
  }

  /** Returns the launch's grid, block and shared memory. A stand-in runs once for all of it. */
  public LaunchShape shape() {
    return LaunchShape.grid(launch.gridX(), launch.gridY(), launch.gridZ())
        .withBlock((int) launch.blockX(), (int) launch.blockY(), (int) launch.blockZ())
        .withSharedMemory(launch.sharedMemory());
  }

  /** Returns how many arguments the launch has. */
  public int argumentCount() {
    return launch.arguments().size();
  }

  /** Returns a new buffer over a region, or over the bytes of any other argument. */
  public ByteBuffer bytes(int index) {
    checkUsable();
    return buffer(index, argument(index).bytes());
  }

  /**
   * Returns a new buffer over each region of a table, which the launch gave as a {@link List}.
   *
   * @throws IllegalArgumentException if the argument is no table
   */
  public List<ByteBuffer> rows(int index) {
    checkUsable();
    Layouts.StandInArgument argument = argument(index);
    if (argument.bytes().kind() != Codes.ArgumentKind.TABLE) {
      throw mismatch(index, "a table");
    }
    return argument.rows().stream().map(row -> buffer(index, row)).toList();
  }

  /**
   * Returns whether a pointer is null, which the launch gave as {@code 0L}. No region or table is,
   * even an empty one.
   *
   * @throws IllegalArgumentException if the argument is a value of another size than a pointer's
   */
  public boolean isNull(int index) {
    return argument(index).bytes().kind() == Codes.ArgumentKind.VALUE && getLong(index) == 0;
  }

  private void checkUsable() {
    if (!thread.equals(Thread.currentThread()) || ended) {
      throw new IllegalStateException(
          "a KernelCall is good only on its stand-in's thread, and until the stand-in returns.");
    }
  }

  private ByteBuffer buffer(int index, Layouts.StandInBytes argument) {
    long size = argument.size();
    if (size > Scope.LARGEST_BUFFER) {
      throw new UnsupportedFeatureException(
          "argument %d has %d bytes, but a stand-in's buffer holds just under 2 GiB: pass a slice."
              .formatted(index, size));
    }
    Scope scope =
        new Scope(
            this,
            argument.address(),
            size,
            false,
            argument.kind() == Codes.ArgumentKind.WRITTEN_REGION);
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
    Layouts.StandInBytes argument = argument(index).bytes();
    if (argument.kind() != Codes.ArgumentKind.VALUE || argument.size() != size) {
      throw mismatch(index, "a number of " + size + " bytes");
    }
    return bytes(index);
  }

  private IllegalArgumentException mismatch(int index, String wanted) {
    Layouts.StandInBytes argument = argument(index).bytes();
    String kind =
        switch (argument.kind()) {
          case VALUE -> "value";
          case TABLE -> "table";
          case READ_REGION, WRITTEN_REGION -> "region";
        };
    return new IllegalArgumentException(
        "argument %d is a %s of %d bytes, not %s.".formatted(index, kind, argument.size(), wanted));
  }

  private Layouts.StandInArgument argument(int index) {
    return launch.arguments().get(Objects.checkIndex(index, argumentCount()));
  }

  void end() {
    ended = true;
    scopes.forEach(scope -> scope.close("the end of a stand-in"));
  }
}
