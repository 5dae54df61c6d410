package dev.holdfast.persistence;

/**
 * A snapshot that holds only what changed since an earlier one. The store applies it on loading.
 */
public interface SnapshotDelta {
  /** The sequence number of the snapshot that this one builds on. */
  long parentSequence();

  /**
   * The whole state, given the parent's. If it throws, loading falls back to an earlier snapshot.
   */
  Object applyTo(Object parentState);
}
