package dev.holdfast.persistence;

import dev.holdfast.guard.seal.Hash;

/** A verified event, still in its serialized form. */
public interface StoredEvent {
  long sequence();

  /** When it was written, in milliseconds since the epoch. */
  long timestamp();

  byte[] payload();

  Hash hash();
}
