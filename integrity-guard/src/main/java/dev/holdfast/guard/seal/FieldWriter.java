package dev.holdfast.guard.seal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Writes a record's fields: each a big-endian 32-bit length (-1 for null), then its bytes. */
public final class FieldWriter {
  private ByteBuffer buffer;

  /** {@code expectedBytes} only sizes the first buffer. */
  public FieldWriter(int expectedBytes) {
    // Room for a seal is left around the fields, so that checking one needs no copy.
    buffer = ByteBuffer.allocate(Sealed.SEAL_BYTES + expectedBytes).position(Sealed.PREFIX_BYTES);
  }

  public FieldWriter bytes(byte @Nullable [] value) {
    if (value == null) {
      room(0).putInt(-1);
    } else {
      room(value.length).putInt(value.length).put(value);
    }
    return this;
  }

  public FieldWriter text(@Nullable String value) {
    return bytes(value == null ? null : value.getBytes(UTF_8));
  }

  public FieldWriter number(long value) {
    room(Long.BYTES).putInt(Long.BYTES).putLong(value);
    return this;
  }

  public FieldWriter optionalNumber(@Nullable Long value) {
    return value == null ? bytes(null) : number(value);
  }

  public FieldWriter flag(boolean value) {
    room(1).putInt(1).put((byte) (value ? 1 : 0));
    return this;
  }

  public byte[] toBytes() {
    return Arrays.copyOfRange(buffer.array(), Sealed.PREFIX_BYTES, buffer.position());
  }

  /** The fields in their place in a record, which starts at 0 and is {@link #recordSize} long. */
  byte[] record() {
    return buffer.array();
  }

  int recordSize() {
    return buffer.position() + Sealed.SUFFIX_BYTES;
  }

  private ByteBuffer room(int bytes) {
    if (buffer.remaining() - Sealed.SUFFIX_BYTES < Integer.BYTES + bytes) {
      int needed = Math.addExact(buffer.position(), Integer.BYTES + bytes);
      buffer =
          ByteBuffer.allocate(Math.max(needed + 128, buffer.capacity() * 2)).put(buffer.flip());
    }
    return buffer;
  }
}
