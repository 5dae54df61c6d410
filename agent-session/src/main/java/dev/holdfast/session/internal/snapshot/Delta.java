package dev.holdfast.session.internal.snapshot;

import dev.holdfast.persistence.SnapshotDelta;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Change;
import java.util.Collection;
import java.util.List;

/**
 * The chunks that changed since the snapshot at {@code parentSequence}, and the digests that they
 * lead to.
 */
public record Delta(
    long parentSequence, long sequence, long turns, String digests, List<Change> changes)
    implements SnapshotDelta, Stored {
  /** Counted on top of a delta's size, for its row: many tiny ones are slow to load too. */
  private static final int ROW_BYTES = 256;

  /** Costs in proportion to {@code keys}, whatever the size of the state. */
  public static Delta of(long parentSequence, SessionState state, Collection<String> keys) {
    return new Delta(
        parentSequence,
        state.sequence(),
        state.turns(),
        digestsOf(state),
        keys.stream().map(key -> Change.of(key, state.chunk(key))).toList());
  }

  static String digestsOf(SessionState state) {
    return state.values().digest() + state.books().digest();
  }

  @Override
  public Checkpoint applyTo(Object parentState) {
    Checkpoint parent = (Checkpoint) parentState;
    return new Checkpoint(
        applyTo(parent.state()), parent.baseBytes(), parent.deltaBytes() + weight());
  }

  SessionState applyTo(SessionState parent) {
    SessionState state = new SessionState(sequence, turns, parent.values(), parent.books(), null);
    for (Change change : changes) {
      state = state.withChunk(change.key(), change.value() == null ? null : change.value().read());
    }
    if (!digestsOf(state).equals(digests)) {
      throw new IllegalStateException(
          "Snapshot " + sequence + " does not give the digest that it recorded");
    }
    return state;
  }

  long weight() {
    return ROW_BYTES
        + changes.stream()
            .mapToLong(change ->
                change.key().length() + (change.value() == null ? 0 : change.value().size()))
            .sum();
  }
}
