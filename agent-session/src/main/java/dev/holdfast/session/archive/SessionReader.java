package dev.holdfast.session.archive;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoredEvent;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.snapshot.Loader;
import dev.holdfast.session.internal.state.ChunkState;
import dev.holdfast.session.internal.wire.Refusals;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Reads one session's records and states, and turns damage and erasure into the library's errors.
 */
record SessionReader(Store store, SessionSummary summary, ValueCodec values) {

  private static final long FIRST_LOOK_BACK = 16;

  SessionId id() {
    return summary.id();
  }

  StateAt describe(Loader.Loaded loaded) {
    SessionState state = loaded.state();
    return new StateAt(
        state.sequence(),
        state.turns(),
        new ChunkState(state.values(), values),
        new PendingCalls(values).of(state),
        loaded.snapshotSequence(),
        state.tokens());
  }

  Loader.Loaded load(long sequence) {
    return guarded(() -> Loader.fromSnapshot(store, id().streamId(), sequence));
  }

  List<Entry> record(long sequence) {
    return guarded(() -> Loader.record(store, id().streamId(), sequence));
  }

  void events(long from, long to, Consumer<StoredEvent> visitor) {
    guarded(() -> {
      store.readEvents(id().streamId(), from, to, visitor);
      return true;
    });
  }

  /** Of a quarantined session, the entries before the damage. */
  void entries(long from, long to, Consumer<Timeline.Described> visitor) {
    AtomicLong last = new AtomicLong(from - 1);
    try {
      Timeline timeline =
          new Timeline(entry -> {
            last.set(entry.sequence());
            visitor.accept(entry);
          });
      turnUpTo(Math.min(from - 1, summary.records())).forEach(timeline::learn);
      events(from, to, timeline);
    } catch (SessionException.Quarantined e) {
      // Salvage starts at the first record, so it passes those that the visitor has had.
      Timeline rest = new Timeline(visitor);
      AtomicBoolean whole = new AtomicBoolean(true);
      SessionStore.of(store)
          .salvageEvents(
              id().streamId(),
              (event, follows) -> {
                whole.compareAndSet(true, follows);
                if (whole.get() && event.sequence() <= last.get()) {
                  RecordCodec.decode(event.payload()).forEach(rest::learn);
                } else if (whole.get() && event.sequence() <= to) {
                  rest.accept(event);
                }
              });
    }
  }

  /**
   * What a timeline must learn of a record's turn. Looking back for it costs less than loading a
   * large state.
   */
  private Deque<Entry> turnUpTo(long sequence) {
    Deque<Entry> turn = new ArrayDeque<>();
    for (long to = sequence, span = FIRST_LOOK_BACK; to > 0; to -= span, span *= 2) {
      List<Entry> found = new ArrayList<>();
      events(
          Math.max(1, to - span + 1),
          to,
          event ->
              RecordCodec.decode(event.payload()).stream()
                  .filter(Timeline::isReferredTo)
                  .forEach(found::add));
      for (Entry entry : found.reversed()) {
        turn.push(entry);
        if (Timeline.beginsTurn(entry)) {
          return turn;
        }
      }
    }
    return turn;
  }

  <T> T guarded(Supplier<T> read) {
    try {
      return read.get();
    } catch (DamagedStreamException | ErasedStreamException e) {
      throw Refusals.of(id(), e).orElseThrow().toException();
    }
  }
}
