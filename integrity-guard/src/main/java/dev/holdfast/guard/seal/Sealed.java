package dev.holdfast.guard.seal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A record's fields inside their seal, as one run of bytes. It may be damaged: ask a {@link
 * Sealer}.
 *
 * <pre>
 * offset  bytes  content
 *      0      1  format version, 1
 *      1      8  predecessor's sequence number, big-endian
 *      9     32  predecessor's hash
 *     41      n  the fields, as {@link FieldWriter} writes them
 *   41+n     32  SHA-256 (HMAC-SHA-256 with a key) of all that precedes it
 *   73+n      8  CRC-64/XZ of all that precedes it, little-endian
 * </pre>
 *
 * A store keeps the fields in columns, and the 81 bytes around them as the {@link #seal}.
 */
public final class Sealed {
  public static final byte VERSION = 1;
  public static final int PREFIX_BYTES = 1 + Long.BYTES + Hash.BYTES;
  public static final int SUFFIX_BYTES = Hash.BYTES + Long.BYTES;
  public static final int SEAL_BYTES = PREFIX_BYTES + SUFFIX_BYTES;

  final byte[] image;

  Sealed(byte[] image) {
    this.image = image;
  }

  /** A record from all its bytes, as {@link #bytes} gives them. */
  public static Sealed of(byte[] bytes) {
    return new Sealed(Arrays.copyOf(bytes, Math.max(bytes.length, SEAL_BYTES)));
  }

  /**
   * A record from its stored parts. A missing or misshapen seal becomes one that never verifies.
   */
  public static Sealed join(FieldWriter fields, byte @Nullable [] seal) {
    return new Sealed(Arrays.copyOf(wrap(fields, seal), fields.recordSize()));
  }

  /** Puts {@code seal} around the fields, in their own buffer. */
  static byte[] wrap(FieldWriter fields, byte @Nullable [] seal) {
    byte[] whole = wellFormed(seal);
    byte[] record = fields.record();
    System.arraycopy(whole, 0, record, 0, PREFIX_BYTES);
    System.arraycopy(whole, PREFIX_BYTES, record, fields.recordSize() - SUFFIX_BYTES, SUFFIX_BYTES);
    return record;
  }

  static byte[] unwrap(byte[] record, int size) {
    byte[] seal = Arrays.copyOf(record, SEAL_BYTES);
    System.arraycopy(record, size - SUFFIX_BYTES, seal, PREFIX_BYTES, SUFFIX_BYTES);
    return seal;
  }

  /** The predecessor that a stored seal names. */
  public static Link previousOf(byte @Nullable [] seal) {
    return new Sealed(wellFormed(seal)).previous();
  }

  /** The hash that a stored seal claims for its record. */
  public static Hash hashOf(byte @Nullable [] seal) {
    return new Sealed(wellFormed(seal)).hash();
  }

  private static byte[] wellFormed(byte @Nullable [] seal) {
    return seal != null && seal.length == SEAL_BYTES ? seal : new byte[SEAL_BYTES];
  }

  public byte[] seal() {
    return unwrap(image, image.length);
  }

  public Link previous() {
    return new Link(ByteBuffer.wrap(image).getLong(1), Hash.read(image, 1 + Long.BYTES));
  }

  public Hash hash() {
    return Hash.read(image, hashOffset());
  }

  public long storedCrc() {
    return ByteBuffer.wrap(image).order(ByteOrder.LITTLE_ENDIAN).getLong(crcOffset());
  }

  public long computedCrc() {
    return Crc64.of(image, 0, crcOffset());
  }

  public FieldReader fields() {
    return new FieldReader(image, PREFIX_BYTES, image.length - SEAL_BYTES);
  }

  public byte[] bytes() {
    return image.clone();
  }

  public int size() {
    return image.length;
  }

  int hashOffset() {
    return image.length - SUFFIX_BYTES;
  }

  int crcOffset() {
    return image.length - Long.BYTES;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Sealed that && Arrays.equals(image, that.image);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(image);
  }
}
