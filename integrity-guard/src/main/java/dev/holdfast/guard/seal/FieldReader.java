package dev.holdfast.guard.seal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads what a {@link FieldWriter} wrote, in the same order. Only for bytes that have verified. */
public final class FieldReader {
  private final ByteBuffer buffer;

  public FieldReader(byte[] bytes) {
    this(bytes, 0, bytes.length);
  }

  FieldReader(byte[] bytes, int offset, int length) {
    buffer = ByteBuffer.wrap(bytes, offset, length);
  }

  public boolean hasNext() {
    return buffer.hasRemaining();
  }

  public byte @Nullable [] optionalBytes() {
    int length = buffer.getInt();
    if (length < 0) {
      return null;
    }
    byte[] value = new byte[length];
    buffer.get(value);
    return value;
  }

  public byte[] bytes() {
    return requireNonNull(optionalBytes());
  }

  public @Nullable String optionalText() {
    byte[] value = optionalBytes();
    return value == null ? null : new String(value, UTF_8);
  }

  public String text() {
    return requireNonNull(optionalText());
  }

  public @Nullable Long optionalNumber() {
    return buffer.getInt() < 0 ? null : buffer.getLong();
  }

  public long number() {
    return requireNonNull(optionalNumber());
  }

  public boolean flag() {
    return bytes()[0] != 0;
  }
}
