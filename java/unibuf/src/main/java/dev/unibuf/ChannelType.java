package dev.unibuf;

/** The type of each channel of an array's elements. */
public enum ChannelType {
  /** A signed integer of 8 bits. */
  INT8(1),
  /** An unsigned integer of 8 bits. */
  UINT8(1),
  /** A signed integer of 16 bits. */
  INT16(2),
  /** An unsigned integer of 16 bits. */
  UINT16(2),
  /** A signed integer of 32 bits. */
  INT32(4),
  /** An unsigned integer of 32 bits. */
  UINT32(4),
  /** An IEEE 754 number of 16 bits, which a texture gives as a {@code float}. */
  HALF(2),
  /** A {@code float}. */
  FLOAT(4);

  private final int bytes;

  ChannelType(int bytes) {
    this.bytes = bytes;
  }

  /** Returns the size of one channel. */
  public int byteSize() {
    return bytes;
  }
}
