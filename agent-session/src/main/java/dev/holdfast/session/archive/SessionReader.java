package dev.holdfast.session.archive;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoredEvent;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.snapshot.Loader;
import dev.holdfast.session.internal.wire.Refusals;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Reads one session's records and states, and turns damage and erasure into the library's errors.
 */
record SessionReader(Store store, SessionId id, long records) {
  private static final long FIRST_LOOK_BACK = 16;

  SessionReader(Store store, SessionSummary summary) {
    this(store, summary.id(), summary.records());
  }

  Loader.Loaded load(long sequence) {
    return guarded(() -> Loader.fromSnapshot(store, id.streamId(), sequence));
  }

  List<Entry> record(long sequence) {
    return guarded(() -> Loader.record(store, id.streamId(), sequence));
  }

  void events(long from, long to, Consumer<StoredEvent> visitor) {
    guarded(() -> {
      store.readEvents(id.streamId(), from, to, visitor);
      return true;
    });
  }

  /** Of a quarantined session, the entries before the damage. */
  void entries(long from, long to, Consumer<Timeline.Described> visitor) {
    AtomicLong last = new AtomicLong(from - 1);
    try {
      events(
          startOfTurn(Math.min(from - 1, records)),
          to,
          new Timeline(
              from,
              to,
              entry -> {
                last.set(entry.sequence());
                visitor.accept(entry);
              }));
    } catch (SessionException.Quarantined e) {
      Timeline rest = new Timeline(last.get() + 1, to, visitor);
      AtomicBoolean whole = new AtomicBoolean(true);
      SessionStore.of(store)
          .salvageEvents(
              id.streamId(),
              (event, follows) -> {
                whole.compareAndSet(true, follows);
                if (whole.get()) {
                  rest.accept(event);
                }
              });
    }
  }

  /**
   * Where the turn of a record began. Looking back for it costs less than loading a large state.
   */
  private long startOfTurn(long sequence) {
    AtomicLong start = new AtomicLong(1);
    for (long to = sequence, span = FIRST_LOOK_BACK;
        to > 1 && start.get() == 1;
        to -= span, span *= 2) {
      events(
          Math.max(1, to - span + 1),
          to,
          event -> {
            if (Timeline.beginsTurn(event)) {
              start.set(event.sequence());
            }
          });
    }
    return start.get();
  }

  <T> T guarded(Supplier<T> read) {
    try {
      return read.get();
    } catch (DamagedStreamException | ErasedStreamException e) {
      throw Refusals.of(id, e).orElseThrow().toException();
    }
  }
}
