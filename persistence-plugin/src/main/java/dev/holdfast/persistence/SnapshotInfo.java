package dev.holdfast.persistence;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One stored snapshot.
 *
 * @param parent the snapshot that a delta builds on; null for a base
 */
public record SnapshotInfo(long sequence, @Nullable Long parent, Instant created, long bytes) {}
