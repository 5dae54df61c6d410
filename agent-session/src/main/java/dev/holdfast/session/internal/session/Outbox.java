package dev.holdfast.session.internal.session;

import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.fold.Settlement;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A run's entries on their way to the store. While a run lasts, it is the writer of its session's
 * stream. One record is in flight at a time, and all that comes meanwhile shares the next, so an
 * effect's result usually rides with the next intent. Each record also ends the waits that are
 * over. The actor writes only when it is lent the stream, between two records.
 */
final class Outbox {
  /** A run that is ahead of the store by this much waits for it. */
  private static final long MAX_WAITING_BYTES = 16 << 20;

  private static final int ENTRY_BYTES = 256;

  /** Who has the stream. */
  private enum Phase {
    FREE,
    /** A record is in flight. */
    WRITING,
    LENT,
    /** Nothing more will be written. */
    CLOSED
  }

  /** Hears what comes of the writes, in their order. */
  interface Listener {
    void stored(SessionState before, List<Entry> entries, SessionState after);

    void failed(Throwable cause);
  }

  private static final class Batch {
    final List<Entry> entries = new ArrayList<>(2);
    final CompletableFuture<Boolean> durable = new CompletableFuture<>();
    long bytes;

    volatile boolean due;
  }

  private final ReentrantLock lock = new ReentrantLock();
  private final Host host;
  private final SessionId id;
  private final Consumer<String> touched;
  private final Listener listener;
  private final Queue<Consumer<SessionState>> borrowers = new ArrayDeque<>(1);
  private Phase phase = Phase.FREE;
  private Batch filling = new Batch();
  private Batch lastSent = filling;
  private volatile SessionState state;

  /** {@code touched} hears the key of each chunk that changes. */
  Outbox(
      Host host, SessionId id, SessionState stored, Consumer<String> touched, Listener listener) {
    this.host = host;
    this.id = id;
    this.state = stored;
    this.touched = touched;
    this.listener = listener;
  }

  /** As of the last durable record. */
  SessionState state() {
    return state;
  }

  /**
   * Begins the first record. It waits for {@link #flushSoon}, or for anything else that is sent.
   */
  CompletableFuture<Boolean> hold(Entry entry) {
    return locked(() -> put(entry)).durable;
  }

  /** Sends what is waiting in about a millisecond. */
  void flushSoon() {
    flushSoon(locked(() -> filling));
  }

  void add(Entry entry) {
    Batch batch = locked(() -> put(entry));
    if (batch.bytes > MAX_WAITING_BYTES) {
      host.scheduling().await(drain());
    } else {
      flushSoon(batch);
    }
  }

  /** Completes with whether {@code entry}, and all before it, became durable. */
  CompletableFuture<Boolean> commit(Entry entry) {
    return locked(() -> sendWhenFree(put(entry)));
  }

  /** Completes with whether all that was added became durable. */
  CompletableFuture<Boolean> drain() {
    return locked(() ->
        filling.entries.isEmpty() && phase == Phase.WRITING
            ? lastSent.durable
            : sendWhenFree(filling));
  }

  /** The same, and ends the waits that are over by now, even if nothing else is to be written. */
  CompletableFuture<Boolean> settle() {
    return locked(() -> sendWhenFree(filling));
  }

  /** Whether nothing has been sent, and one entry waits. */
  boolean holdsOneEntry() {
    return locked(() -> lastSent == filling && filling.entries.size() == 1);
  }

  /**
   * Gives {@code borrower} the state once no record is in flight. Nothing is then sent until {@link
   * #takeBack}.
   */
  void lend(Consumer<SessionState> borrower) {
    change(() -> borrowers.add(borrower));
  }

  /** The run's own record goes before the next borrower, so that borrowers cannot starve it. */
  void takeBack(SessionState after) {
    change(() -> {
      if (phase == Phase.LENT) {
        state = after;
        phase = Phase.FREE;
        sendIfDue();
      }
    });
  }

  /** Gives the stream to {@code heir} for good, with the entries that were not sent. */
  void handOver(BiConsumer<SessionState, List<Entry>> heir) {
    lend(last -> {
      if (phase != Phase.CLOSED) {
        heir.accept(last, filling.entries);
        close();
      }
    });
  }

  void close() {
    change(() -> {
      phase = Phase.CLOSED;
      filling.durable.complete(false);
      lastSent.durable.complete(false);
    });
  }

  private Batch put(Entry entry) {
    if (phase != Phase.CLOSED) {
      filling.entries.add(entry);
      filling.bytes += sizeOf(entry);
    }
    return filling;
  }

  private void flushSoon(Batch batch) {
    host.scheduling()
        .soon(() -> {
          if (!batch.due) {
            var _ = locked(() -> sendWhenFree(batch));
          }
        });
  }

  private CompletableFuture<Boolean> sendWhenFree(Batch batch) {
    batch.due = true;
    sendIfDue();
    return batch.durable;
  }

  private void sendIfDue() {
    if (phase != Phase.FREE || !filling.due) {
      return;
    }
    Batch batch = filling;
    filling = new Batch();
    lastSent = batch;
    try {
      SessionState folded = Fold.apply(state, batch.entries, touched);
      List<Entry> ended = Settlement.due(folded, host.clock().millis());
      batch.entries.addAll(ended);
      if (batch.entries.isEmpty()) {
        batch.durable.complete(true);
        return;
      }
      SessionState after = ended.isEmpty() ? folded : Fold.apply(state, batch.entries, touched);
      phase = Phase.WRITING;
      host.records()
          .append(id, new SessionRecord(batch.entries, after))
          .whenComplete((head, failure) -> written(batch, after, failure));
    } catch (RuntimeException | Error e) {
      fail(e);
    }
  }

  private void written(Batch batch, SessionState after, @Nullable Throwable failure) {
    boolean stored =
        locked(() -> {
          if (phase == Phase.WRITING && failure != null) {
            fail(Futures.cause(failure));
          } else if (phase == Phase.WRITING) {
            SessionState before = state;
            state = after;
            phase = Phase.FREE;
            listener.stored(before, batch.entries, after);
            serveBorrowers();
            if (phase == Phase.FREE && filling.due) {
              // Encoding a record can take long, and this thread serves every stream.
              host.scheduling().execute(() -> change(this::sendIfDue));
            }
            return true;
          }
          return false;
        });
    batch.durable.complete(stored);
  }

  private void fail(Throwable cause) {
    listener.failed(cause);
    close();
  }

  /** Once it is closed, a borrower is told only so that it does not wait for ever. */
  private void serveBorrowers() {
    while (!borrowers.isEmpty() && (phase == Phase.FREE || phase == Phase.CLOSED)) {
      phase = phase == Phase.FREE ? Phase.LENT : phase;
      borrowers.remove().accept(state);
    }
  }

  private void change(Runnable work) {
    var _ =
        locked(() -> {
          work.run();
          serveBorrowers();
          return true;
        });
  }

  private <T> T locked(Supplier<T> work) {
    lock.lock();
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }

  private static long sizeOf(Entry entry) {
    Result result =
        entry instanceof Entry.Called called
            ? called.result()
            : entry instanceof Entry.Completed completed ? completed.result() : null;
    return ENTRY_BYTES
        + (entry instanceof Entry.Called called ? (long) called.input().size() : 0L)
        + (result == null || result.value() == null ? 0 : result.value().size());
  }
}
