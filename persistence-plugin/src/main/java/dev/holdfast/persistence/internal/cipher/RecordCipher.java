package dev.holdfast.persistence.internal.cipher;

/**
 * Stands between a record's content and its stored bytes. In a store that is not encrypted, they
 * are the same.
 */
public interface RecordCipher {
  /** The stream that holds the keys which have been rotated out. It is no user's. */
  String KEY_STREAM = "holdfast:keys";

  byte[] encrypt(String streamId, byte[] content);

  /** For bytes that have verified. */
  byte[] decrypt(String streamId, byte[] stored);
}
