package dev.unibuf.tests.model;

import static dev.unibuf.tests.model.Verdict.Breach.ARGUMENT;

import dev.unibuf.GpuStream;
import dev.unibuf.Region;
import dev.unibuf.tests.support.SmallPieces;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Uploads and downloads, most of which have several pieces. */
final class TransferMoves {
  private TransferMoves() {}

  static void upload(World world) {
    Lane lane = world.lane();
    Part part = world.partFor(lane, world.anySize());
    if (part != null) {
      upload(world, lane, part, world.anyBytes(part.size() + (world.oneIn(24) ? 1 : 0)));
    }
  }

  static void upload(World world, Lane lane, Part part, ByteBuffer values) {
    Buffer source = typed(world, values);
    boolean asArray = world.oneIn(2);
    if (part.size() > 2 * SmallPieces.BYTES) {
      world.resume();
      world.tally.count("upload that outgrows its staging");
    }
    new Work(
            "upload",
            List.of(part),
            () -> new Verdict().when(values.capacity() != part.size(), ARGUMENT),
            stream -> upload(stream, source, asArray, part.real()),
            () -> part.store(values))
        .submit(world, lane);
  }

  static void download(World world) {
    Lane lane = world.lane();
    Part part = world.partFor(lane, world.oneIn(2) ? 64 : world.anySize());
    if (part != null) {
      download(world, lane, part.reading(), world.oneIn(24));
    }
  }

  static void download(World world, Lane lane, Part part, boolean readOnly) {
    ByteBuffer seen = World.newBytes(part.size());
    Buffer target = readOnly ? seen.asReadOnlyBuffer() : typed(world, seen);
    boolean asArray = !readOnly && world.oneIn(2);
    world.resume();
    new Work(
            "download",
            List.of(part),
            () -> new Verdict().when(readOnly, ARGUMENT),
            stream -> download(stream, part.real(), target, asArray),
            () -> part.check(seen))
        .submit(world, lane);
  }

  /** A transfer from or to a buffer from {@code asByteBuffer()}, which it may well revoke. */
  static void withOwnBuffer(World world) {
    List<Hold> buffers = world.holds(hold -> hold.kind == Hold.Kind.BUFFER);
    if (buffers.isEmpty() || !world.rules.lent.isEmpty()) {
      return;
    }
    Hold own = world.any(buffers);
    Lane lane = world.lane();
    Part part = world.partFor(lane, own.part.size());
    if (part == null || part.size() != own.part.size()) {
      return;
    }
    boolean up = world.oneIn(2);
    Buffer buffer = typed(world, own.bytes.duplicate().clear().order(own.bytes.order()));
    Part from = up ? own.part : part;
    Part to = up ? part : own.part;
    world.resume();
    boolean accepted =
        new Work(
                up ? "upload from a buffer" : "download to a buffer",
                List.of(up ? part : part.reading()),
                () -> new Verdict().when(!up && own.bytes.isReadOnly(), ARGUMENT),
                up ? it -> it.upload(buffer, part.real()) : it -> it.download(part.real(), buffer),
                () -> copy(from, to))
            .submit(world, lane);
    if (accepted && !up && !world.rules.holds.contains(own)) {
      world.tally.count("download to a buffer that it revokes");
    }
  }

  private static void copy(Part from, Part to) {
    System.arraycopy(from.cell().bytes, from.offset(), to.cell().bytes, to.offset(), to.size());
  }

  /**
   * A transfer on another thread, which a pause holds after its acceptance, and a fill of the same
   * bytes meanwhile. The fill was accepted second, and so must take effect second.
   */
  static void contested(World world) {
    Lane lane = world.lane();
    Lane other = world.lane();
    Part part = world.partFor(lane, 4 * SmallPieces.BYTES);
    if (part == null || part.size() <= 2 * SmallPieces.BYTES || !world.rig.isSimulated()) {
      return;
    }
    boolean legal =
        !world.rules.mirrors.mayEvict(List.of(part))
            && List.of(lane, other).stream()
                .allMatch(
                    it ->
                        it.owner == world.rig.gpu
                            && world.rules.judgeWork(it, List.of(part), true).isLegal());
    if (!legal) {
      return;
    }
    boolean up = world.oneIn(2);
    ByteBuffer values = up ? world.anyBytes(part.size()) : World.newBytes(part.size());
    byte filler = (byte) world.random.nextInt(256);
    world.pause();
    CompletableFuture<Void> transfer =
        inBackground(
            world,
            1,
            () -> {
              if (up) {
                lane.real.upload(values, part.real());
              } else {
                lane.real.download(part.real(), values);
              }
            });
    GpuStream second = other.real;
    CompletableFuture<Void> fill =
        inBackground(world, 2, () -> second.fillBytes(part.real(), filler));
    world.resume();
    world.call(new Verdict(), () -> join(transfer), "contested transfer", lane, part, up);
    world.rules.acceptWork(lane, List.of(up ? part : part.reading()));
    if (!up) {
      part.check(values);
    }
    world.call(new Verdict(), () -> join(fill), "fill behind a transfer", other, part);
    world.rules.acceptWork(other, List.of(part));
    for (int at = 0; at < part.size(); at++) {
      values.put(at, filler);
    }
    part.store(values);
  }

  /** Returns once the call is over, or is the last of {@code blocked} threads to be blocked. */
  private static CompletableFuture<Void> inBackground(World world, int blocked, Runnable call) {
    CompletableFuture<Void> outcome =
        CompletableFuture.runAsync(call, task -> new Thread(task).start());
    while (!outcome.isDone()) {
      try {
        world.rig.gpu.simulator().awaitBlockedThreads(blocked, Duration.ofMillis(1));
        break;
      } catch (IllegalStateException notYet) {
        // It may have returned instead.
      }
    }
    return outcome;
  }

  private static void join(CompletableFuture<Void> call) {
    try {
      call.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  private static void upload(GpuStream stream, Buffer source, boolean asArray, Region target) {
    int count = source.capacity();
    if (!asArray) {
      stream.upload(source, target);
    } else if (source instanceof ShortBuffer it) {
      short[] array = new short[count];
      it.get(0, array);
      stream.upload(array, target);
    } else if (source instanceof IntBuffer it) {
      int[] array = new int[count];
      it.get(0, array);
      stream.upload(array, target);
    } else if (source instanceof LongBuffer it) {
      long[] array = new long[count];
      it.get(0, array);
      stream.upload(array, target);
    } else if (source instanceof FloatBuffer it) {
      float[] array = new float[count];
      it.get(0, array);
      stream.upload(array, target);
    } else if (source instanceof DoubleBuffer it) {
      double[] array = new double[count];
      it.get(0, array);
      stream.upload(array, target);
    } else if (source instanceof ByteBuffer it) {
      byte[] array = new byte[count];
      it.get(0, array);
      stream.upload(array, target);
    }
  }

  private static void download(GpuStream stream, Region source, Buffer target, boolean asArray) {
    int count = target.capacity();
    if (!asArray) {
      stream.download(source, target);
    } else if (target instanceof ShortBuffer it) {
      short[] array = new short[count];
      stream.download(source, array);
      it.put(0, array);
    } else if (target instanceof IntBuffer it) {
      int[] array = new int[count];
      stream.download(source, array);
      it.put(0, array);
    } else if (target instanceof LongBuffer it) {
      long[] array = new long[count];
      stream.download(source, array);
      it.put(0, array);
    } else if (target instanceof FloatBuffer it) {
      float[] array = new float[count];
      stream.download(source, array);
      it.put(0, array);
    } else if (target instanceof DoubleBuffer it) {
      double[] array = new double[count];
      stream.download(source, array);
      it.put(0, array);
    } else if (target instanceof ByteBuffer it) {
      byte[] array = new byte[count];
      stream.download(source, array);
      it.put(0, array);
    }
  }

  private static Buffer typed(World world, ByteBuffer bytes) {
    return switch (bytes.capacity() % 8 == 0 ? world.random.nextInt(6) : 0) {
      case 1 -> bytes.asShortBuffer();
      case 2 -> bytes.asIntBuffer();
      case 3 -> bytes.asLongBuffer();
      case 4 -> bytes.asFloatBuffer();
      case 5 -> bytes.asDoubleBuffer();
      default -> bytes;
    };
  }
}
