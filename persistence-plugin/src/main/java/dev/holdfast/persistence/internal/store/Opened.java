package dev.holdfast.persistence.internal.store;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.persistence.StoredEvent;
import dev.holdfast.persistence.internal.cipher.RecordCipher;
import dev.holdfast.persistence.internal.ledger.EventRow;

/** A verified event, whose content is decrypted when it is asked for. */
record Opened(EventRow row, RecordCipher cipher) implements StoredEvent {
  @Override
  public long sequence() {
    return row.sequence();
  }

  @Override
  public long timestamp() {
    return row.timestamp();
  }

  @Override
  public byte[] payload() {
    return cipher.decrypt(row.streamId(), row.payload());
  }

  @Override
  public Hash hash() {
    return row.hash();
  }
}
