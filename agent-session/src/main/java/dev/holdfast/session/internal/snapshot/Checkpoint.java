package dev.holdfast.session.internal.snapshot;

import dev.holdfast.session.internal.fold.SessionState;

/** A state that came from snapshots, with the size of their base and of the deltas on it. */
public record Checkpoint(SessionState state, long baseBytes, long deltaBytes) implements Stored {}
