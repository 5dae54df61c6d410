package dev.holdfast.session.internal.snapshot;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/** Folds a stored session without its actor. */
public final class Loader {
  private Loader() {}

  /** A state, and the snapshot that its fold began from (0 for none). */
  public record Loaded(SessionState state, long snapshotSequence) {}

  public static Loaded fromSnapshot(Store store, String streamId, long to) {
    return fold(
        store,
        streamId,
        SessionStore.of(store)
            .loadSnapshot(streamId, to, SnapshotCodec::decode)
            .map(loaded -> ((Checkpoint) loaded.state()).state())
            .orElse(SessionState.EMPTY),
        to);
  }

  public static Loaded fromStart(Store store, String streamId, long to) {
    return fold(store, streamId, SessionState.EMPTY, to);
  }

  /** Derives a damaged snapshot again, from the events alone. */
  public static Optional<Object> rebuild(Store store, String streamId, long sequence) {
    return SessionId.ofStream(streamId)
        .map(id -> fromStart(store, streamId, sequence).state())
        .filter(state -> state.open() == null)
        .map(Checkpoints::base);
  }

  public static List<Entry> record(Store store, String streamId, long sequence) {
    List<Entry> record = new ArrayList<>();
    store.readEvents(
        streamId, sequence, sequence, event -> record.addAll(RecordCodec.decode(event.payload())));
    return record;
  }

  private static Loaded fold(Store store, String streamId, SessionState start, long to) {
    AtomicReference<SessionState> state = new AtomicReference<>(start);
    store.readEvents(
        streamId,
        start.sequence() + 1,
        to,
        event ->
            state.set(
                Fold.apply(requireNonNull(state.get()), RecordCodec.decode(event.payload()))));
    return new Loaded(requireNonNull(state.get()), start.sequence());
  }
}
