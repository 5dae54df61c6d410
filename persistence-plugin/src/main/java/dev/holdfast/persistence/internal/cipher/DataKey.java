package dev.holdfast.persistence.internal.cipher;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.crypto.tink.Aead;
import com.google.crypto.tink.subtle.Hkdf;
import com.google.crypto.tink.subtle.XChaCha20Poly1305;
import dev.holdfast.persistence.StoreSetupException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Optional;

/**
 * What one of the user's keys gives for one store. A ciphertext is the key's id in 4 bytes, then
 * XChaCha20-Poly1305 with a random nonce, which is long enough for any number of records. Its
 * associated data is the stream's id.
 */
public final class DataKey {
  private static final int KEY_BYTES = 32;

  private final int id;
  private final byte[] bytes;
  private final Aead aead;

  public DataKey(int id, byte[] bytes) {
    this.id = id;
    this.bytes = bytes.clone();
    try {
      this.aead = new XChaCha20Poly1305(bytes);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  public static DataKey derive(byte[] userKey, String storeId) {
    if (userKey.length != KEY_BYTES) {
      throw new StoreSetupException(
          "An encryption key has " + KEY_BYTES + " bytes, and this one has " + userKey.length);
    }
    try {
      ByteBuffer derived =
          ByteBuffer.wrap(
              Hkdf.computeHkdf(
                  "HMACSHA256",
                  userKey,
                  storeId.getBytes(UTF_8),
                  "holdfast records".getBytes(UTF_8),
                  Integer.BYTES + KEY_BYTES));
      return new DataKey(
          derived.getInt(), Arrays.copyOfRange(derived.array(), Integer.BYTES, derived.capacity()));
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
    return bytes.clone();
  }

  public byte[] encrypt(String streamId, byte[] plain) {
    try {
      byte[] sealed = aead.encrypt(plain, streamId.getBytes(UTF_8));
      return ByteBuffer.allocate(Integer.BYTES + sealed.length).putInt(id).put(sealed).array();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Empty unless this key made it, for this stream. */
  public Optional<byte[]> decrypt(String streamId, byte[] ciphertext) {
    try {
      return idOf(ciphertext) != id || ciphertext.length < Integer.BYTES
          ? Optional.empty()
          : Optional.of(
              aead.decrypt(
                  Arrays.copyOfRange(ciphertext, Integer.BYTES, ciphertext.length),
                  streamId.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      return Optional.empty();
    }
  }
}
