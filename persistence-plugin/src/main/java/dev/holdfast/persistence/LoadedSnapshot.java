package dev.holdfast.persistence;

/**
 * A state from a base and the deltas on it, with the size of the base and of the deltas together.
 */
public record LoadedSnapshot(SnapshotInfo info, Object state, long baseBytes, long deltaBytes) {}
