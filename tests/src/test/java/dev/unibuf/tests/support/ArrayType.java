package dev.unibuf.tests.support;

import dev.unibuf.HostRegion;
import java.nio.ByteBuffer;

/** The arrays that a region's {@code get} and {@code put} take, as bytes in native order. */
public enum ArrayType {
  BYTE(1),
  SHORT(2),
  INT(4),
  LONG(8),
  FLOAT(4),
  DOUBLE(8);

  public final int size;

  ArrayType(int size) {
    this.size = size;
  }

  /** Puts all of {@code bytes} as one array. */
  public void put(HostRegion region, long offset, ByteBuffer bytes) {
    int count = bytes.capacity() / size;
    switch (this) {
      case BYTE -> {
        byte[] values = new byte[count];
        bytes.get(0, values);
        region.put(offset, values);
      }
      case SHORT -> {
        short[] values = new short[count];
        bytes.asShortBuffer().get(0, values);
        region.put(offset, values);
      }
      case INT -> {
        int[] values = new int[count];
        bytes.asIntBuffer().get(0, values);
        region.put(offset, values);
      }
      case LONG -> {
        long[] values = new long[count];
        bytes.asLongBuffer().get(0, values);
        region.put(offset, values);
      }
      case FLOAT -> {
        float[] values = new float[count];
        bytes.asFloatBuffer().get(0, values);
        region.put(offset, values);
      }
      case DOUBLE -> {
        double[] values = new double[count];
        bytes.asDoubleBuffer().get(0, values);
        region.put(offset, values);
      }
    }
  }

  /** Fills {@code bytes} from one array. */
  public void get(HostRegion region, long offset, ByteBuffer bytes) {
    int count = bytes.capacity() / size;
    switch (this) {
      case BYTE -> {
        byte[] values = new byte[count];
        region.get(offset, values);
        bytes.put(0, values);
      }
      case SHORT -> {
        short[] values = new short[count];
        region.get(offset, values);
        bytes.asShortBuffer().put(0, values);
      }
      case INT -> {
        int[] values = new int[count];
        region.get(offset, values);
        bytes.asIntBuffer().put(0, values);
      }
      case LONG -> {
        long[] values = new long[count];
        region.get(offset, values);
        bytes.asLongBuffer().put(0, values);
      }
      case FLOAT -> {
        float[] values = new float[count];
        region.get(offset, values);
        bytes.asFloatBuffer().put(0, values);
      }
      case DOUBLE -> {
        double[] values = new double[count];
        region.get(offset, values);
        bytes.asDoubleBuffer().put(0, values);
      }
    }
  }
}
