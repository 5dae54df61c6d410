package dev.holdfast.faults.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Optional;

/** Converts between a column's value and the bytes that a seal covers for it. */
final class ColumnBytes {
  private ColumnBytes() {}

  static byte[] of(Object value) {
    if (value instanceof byte[] bytes) {
      return bytes.clone();
    }
    if (value instanceof Number number) {
      return ByteBuffer.allocate(Long.BYTES).putLong(number.longValue()).array();
    }
    if (value instanceof Boolean flag) {
      return new byte[] {(byte) (flag ? 1 : 0)};
    }
    return value.toString().getBytes(UTF_8);
  }

  /** The value of the same type as {@code like} that has these bytes; empty if there is none. */
  static Optional<Object> toValue(byte[] bytes, Object like) {
    if (like instanceof byte[]) {
      return Optional.of(bytes);
    }
    if (like instanceof Number) {
      return bytes.length == Long.BYTES
          ? Optional.of(ByteBuffer.wrap(bytes).getLong())
          : Optional.empty();
    }
    if (like instanceof Boolean) {
      return bytes.length == 1 && (bytes[0] & ~1) == 0
          ? Optional.of(bytes[0] == 1)
          : Optional.empty();
    }
    try {
      return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    } catch (CharacterCodingException e) {
      return Optional.empty();
    }
  }
}
