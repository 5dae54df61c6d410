package dev.holdfast.session.internal.snapshot;

import dev.holdfast.session.internal.fold.SessionState;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** Decides when a live session takes a snapshot, and whether a base or a delta. */
public final class Checkpoints {
  /** Long turns also bring a snapshot forward, to keep recovery short. */
  private static final int MAX_RECORDS_BETWEEN = 1000;

  private final int everyTurns;
  private Set<String> touched = new HashSet<>();
  private long sequence;
  private long baseBytes;
  private long deltaBytes;

  public Checkpoints(int everyTurns) {
    this.everyTurns = everyTurns;
  }

  public static Checkpoint base(SessionState state) {
    return new Checkpoint(state, state.values().bytes() + state.books().bytes(), 0);
  }

  public void continueFrom(Checkpoint loaded) {
    sequence = loaded.state().sequence();
    baseBytes = loaded.baseBytes();
    deltaBytes = loaded.deltaBytes();
  }

  public void touch(String key) {
    touched.add(key);
  }

  /** After a failed save the next delta would have no parent. */
  public void forgetBase() {
    baseBytes = 0;
  }

  /**
   * The snapshot to take of a state whose turn has just ended. A base follows once the deltas
   * outweigh the last.
   */
  public Optional<Stored> due(SessionState state) {
    if (state.turns() % everyTurns != 0 && state.sequence() - sequence < MAX_RECORDS_BETWEEN) {
      return Optional.empty();
    }
    Stored snapshot;
    if (deltaBytes >= baseBytes) {
      Checkpoint base = base(state);
      continueFrom(base);
      snapshot = base;
    } else {
      Delta delta = Delta.of(sequence, state, touched);
      deltaBytes += delta.weight();
      sequence = state.sequence();
      snapshot = delta;
    }
    touched = new HashSet<>();
    return Optional.of(snapshot);
  }
}
