package dev.holdfast.persistence;

import java.util.Optional;

/** Derives a snapshot from events, so that a damaged one can be replaced and not just set aside. */
@FunctionalInterface
public interface SnapshotRebuilder {
  /**
   * The whole state after event {@code sequence}, or empty if the stream is not this rebuilder's.
   */
  Optional<Object> rebuild(Store store, String streamId, long sequence);
}
