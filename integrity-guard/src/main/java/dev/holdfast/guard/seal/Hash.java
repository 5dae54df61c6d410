package dev.holdfast.guard.seal;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;

/** A 256-bit hash, held as four big-endian words so that it compares by value. */
public record Hash(long first, long second, long third, long fourth) {
  public static final int BYTES = 32;
  public static final Hash ZERO = new Hash(0, 0, 0, 0);

  private static final ThreadLocal<MessageDigest> SHA_256 =
      ThreadLocal.withInitial(Hash::newDigest);

  /** The SHA-256 of all of {@code bytes}. */
  public static Hash of(byte[] bytes) {
    return of(bytes, 0, bytes.length);
  }

  /** The SHA-256 of a range of {@code bytes}. */
  public static Hash of(byte[] bytes, int offset, int length) {
    MessageDigest digest = SHA_256.get();
    digest.update(bytes, offset, length);
    return read(digest.digest(), 0);
  }

  /** The hash that stands in {@code bytes} at {@code offset}. */
  public static Hash read(byte[] bytes, int offset) {
    ByteBuffer words = ByteBuffer.wrap(bytes, offset, BYTES);
    return new Hash(words.getLong(), words.getLong(), words.getLong(), words.getLong());
  }

  /** Word-wise sum. It ignores order, so a digest of a set can follow each change to the set. */
  public Hash plus(Hash other) {
    return new Hash(
        first + other.first, second + other.second, third + other.third, fourth + other.fourth);
  }

  /** Undoes {@link #plus}. */
  public Hash minus(Hash other) {
    return new Hash(
        first - other.first, second - other.second, third - other.third, fourth - other.fourth);
  }

  public byte[] bytes() {
    ByteBuffer buffer = ByteBuffer.allocate(BYTES);
    writeTo(buffer);
    return buffer.array();
  }

  void writeTo(ByteBuffer buffer) {
    buffer.putLong(first).putLong(second).putLong(third).putLong(fourth);
  }

  @Override
  public String toString() {
    return HexFormat.of().formatHex(bytes());
  }

  private static MessageDigest newDigest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JDK provides SHA-256", e);
    }
  }
}
