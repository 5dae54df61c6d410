package dev.holdfast.persistence.internal.cipher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.persistence.StoreSetupException;
import java.nio.ByteBuffer;
import java.security.DrbgParameters;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.Mac;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * What one of the user's keys gives for one store. A ciphertext is the key's id in 4 bytes, a
 * random salt of 24, and then AES-256-GCM with the stream's id as associated data. Each record has
 * a key of its own, derived with its salt, because GCM's nonce is too short to be drawn at random
 * for billions of records.
 */
public final class DataKey {
  private static final int KEY_BYTES = 32;
  private static final int SALT_BYTES = 24;
  private static final int HEADER_BYTES = Integer.BYTES + SALT_BYTES;
  private static final int TAG_BYTES = 16;
  private static final String HMAC = "HmacSHA256";

  /** A record's key is used once, so its nonce can be fixed. */
  private static final GCMParameterSpec NONCE =
      new GCMParameterSpec(TAG_BYTES * Byte.SIZE, new byte[12]);

  /**
   * Making these for each record would cost more than using them. Each set has its own source of
   * salts, because all turns would queue for the lock of the default one.
   */
  private record Ciphers(SecureRandom salts, Mac keyedHmac, Cipher aes) {}

  private final int id;
  private final SecretKey key;
  private final Deque<Ciphers> idle = new ConcurrentLinkedDeque<>();

  public DataKey(int id, byte[] bytes) {
    this.id = id;
    this.key = new SecretKeySpec(bytes, HMAC);
  }

  public static DataKey derive(byte[] userKey, String storeId) {
    if (userKey.length != KEY_BYTES) {
      throw new StoreSetupException(
          "An encryption key has " + KEY_BYTES + " bytes, and this one has " + userKey.length);
    }
    try {
      byte[] derived =
          KDF.getInstance("HKDF-SHA256")
              .deriveData(
                  HKDFParameterSpec.ofExtract()
                      .addIKM(userKey)
                      .addSalt(storeId.getBytes(UTF_8))
                      .thenExpand("holdfast records".getBytes(UTF_8), Integer.BYTES + KEY_BYTES));
      return new DataKey(idOf(derived), Arrays.copyOfRange(derived, Integer.BYTES, derived.length));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The id of the key that {@code ciphertext} claims to be under. */
  public static int idOf(byte[] ciphertext) {
    return ciphertext.length < Integer.BYTES ? 0 : ByteBuffer.wrap(ciphertext).getInt();
  }

  public int id() {
    return id;
  }

  public byte[] bytes() {
    return key.getEncoded();
  }

  public byte[] encrypt(String streamId, byte[] plain) {
    Ciphers ciphers = borrow();
    try {
      byte[] ciphertext =
          ByteBuffer.allocate(HEADER_BYTES + plain.length + TAG_BYTES)
              .putInt(id)
              .put(newSalt(ciphers))
              .array();
      prepare(ciphers, Cipher.ENCRYPT_MODE, streamId, ciphertext)
          .doFinal(plain, 0, plain.length, ciphertext, HEADER_BYTES);
      return ciphertext;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    } finally {
      idle.push(ciphers);
    }
  }

  /** Empty unless this key made it, for this stream. */
  public Optional<byte[]> decrypt(String streamId, byte[] ciphertext) {
    if (ciphertext.length < HEADER_BYTES + TAG_BYTES || idOf(ciphertext) != id) {
      return Optional.empty();
    }
    Ciphers ciphers = borrow();
    try {
      return Optional.of(
          prepare(ciphers, Cipher.DECRYPT_MODE, streamId, ciphertext)
              .doFinal(ciphertext, HEADER_BYTES, ciphertext.length - HEADER_BYTES));
    } catch (AEADBadTagException e) {
      return Optional.empty();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    } finally {
      idle.push(ciphers);
    }
  }

  private Ciphers borrow() {
    Ciphers ciphers = idle.poll();
    if (ciphers != null) {
      return ciphers;
    }
    try {
      Mac hmac = Mac.getInstance(HMAC);
      hmac.init(key);
      return new Ciphers(
          SecureRandom.getInstance("DRBG"), hmac, Cipher.getInstance("AES/GCM/NoPadding"));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static byte[] newSalt(Ciphers ciphers) {
    // The time is mixed in, so that two copies of a virtual machine's snapshot draw different
    // salts.
    byte[] time = ByteBuffer.allocate(Long.BYTES).putLong(System.nanoTime()).array();
    byte[] salt = new byte[SALT_BYTES];
    ciphers.salts.nextBytes(salt, DrbgParameters.nextBytes(-1, false, time));
    return salt;
  }

  private static Cipher prepare(Ciphers ciphers, int mode, String streamId, byte[] ciphertext)
      throws GeneralSecurityException {
    // HKDF-Expand to one block. The JDK's KDF would key a new HMAC each time.
    ciphers.keyedHmac.update(ciphertext, Integer.BYTES, SALT_BYTES);
    byte[] recordKey = ciphers.keyedHmac.doFinal(new byte[] {1});
    ciphers.aes.init(mode, new SecretKeySpec(recordKey, "AES"), NONCE);
    ciphers.aes.updateAAD(streamId.getBytes(UTF_8));
    return ciphers.aes;
  }
}
