package dev.holdfast.guard.seal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.GeneralSecurityException;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Seals records and verifies them. Safe to share between threads. */
public final class Sealer {
  private static final String HMAC = "HmacSHA256";

  private final Hashing hashing;

  private Sealer(Hashing hashing) {
    this.hashing = hashing;
  }

  /** Hashes with SHA-256: detects accidents, but anyone can make such a seal. */
  public static Sealer plain() {
    return new Sealer((bytes, length) -> Hash.of(bytes, 0, length));
  }

  /** Hashes with HMAC-SHA-256: only a holder of {@code key} can make such a seal. */
  public static Sealer keyed(byte[] key) {
    SecretKeySpec secret = new SecretKeySpec(key, HMAC);
    ThreadLocal<Mac> macs = ThreadLocal.withInitial(() -> newMac(secret));
    return new Sealer((bytes, length) -> {
      Mac mac = macs.get();
      mac.update(bytes, 0, length);
      return Hash.read(mac.doFinal(), 0);
    });
  }

  public Sealed seal(Link previous, FieldWriter fields) {
    return Sealed.join(fields, sealFor(previous, fields));
  }

  /** Only the {@link Sealed#seal}, for a store that keeps the fields in columns. */
  public byte[] sealFor(Link previous, FieldWriter fields) {
    ByteBuffer image = ByteBuffer.wrap(fields.record());
    previous.hash().writeTo(image.put(Sealed.VERSION).putLong(previous.sequence()));
    image.position(fields.recordSize() - Sealed.SUFFIX_BYTES);
    hashing.hash(image.array(), image.position()).writeTo(image);
    long crc = Crc64.of(image.array(), 0, image.position());
    return Sealed.unwrap(
        image.order(ByteOrder.LITTLE_ENDIAN).putLong(crc).array(), fields.recordSize());
  }

  /** Whether both the CRC and the hash of {@code record} match its bytes. */
  public boolean verifies(Sealed record) {
    return verifies(record.image, record.size());
  }

  /** The same for a record in its stored parts. */
  public boolean verifies(FieldWriter fields, byte @Nullable [] seal) {
    return verifies(Sealed.wrap(fields, seal), fields.recordSize());
  }

  private boolean verifies(byte[] image, int size) {
    int crcOffset = size - Long.BYTES;
    return ByteBuffer.wrap(image).order(ByteOrder.LITTLE_ENDIAN).getLong(crcOffset)
            == Crc64.of(image, 0, crcOffset)
        && hashMatches(image, size);
  }

  /** Whether the bytes of a whole record reproduce the hash that stands in them. */
  public boolean hashMatches(byte[] image) {
    return hashMatches(image, image.length);
  }

  private boolean hashMatches(byte[] image, int size) {
    int hashOffset = size - Sealed.SUFFIX_BYTES;
    return image[0] == Sealed.VERSION
        && hashing.hash(image, hashOffset).equals(Hash.read(image, hashOffset));
  }

  private static Mac newMac(SecretKeySpec secret) {
    try {
      Mac mac = Mac.getInstance(HMAC);
      mac.init(secret);
      return mac;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JDK provides " + HMAC, e);
    }
  }

  private interface Hashing {
    Hash hash(byte[] bytes, int length);
  }
}
