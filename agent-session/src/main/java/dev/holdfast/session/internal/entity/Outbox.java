package dev.holdfast.session.internal.entity;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A running turn's entries on their way to the journal. One record is in flight at a time, and all
 * that comes meanwhile shares the next, so an effect's result usually rides with the next intent.
 */
final class Outbox {
  /** A turn that outruns the journal by this much waits for it. */
  private static final long MAX_WAITING_BYTES = 16 << 20;

  private static final int ENTRY_BYTES = 256;

  private static final class Batch {
    final List<Entry> entries = new ArrayList<>(2);
    final CompletableFuture<Boolean> durable = new CompletableFuture<>();
    long bytes;
    volatile boolean due;
  }

  private final ReentrantLock lock = new ReentrantLock();
  private final Consumer<List<Entry>> journal;
  private final Flusher flusher;
  private Batch filling = new Batch();
  private @Nullable Batch inFlight;
  private boolean closed;

  Outbox(Consumer<List<Entry>> journal, Flusher flusher) {
    this.journal = journal;
    this.flusher = flusher;
  }

  /**
   * Begins the first record. It waits for {@link #flushSoon}, or for anything else that is sent.
   */
  CompletableFuture<Boolean> hold(Entry entry) {
    return offer(entry, false).durable;
  }

  /** Sends what is waiting within a millisecond. */
  void flushSoon() {
    lock.lock();
    try {
      Batch batch = filling;
      flusher.soon(() -> flush(batch));
    } finally {
      lock.unlock();
    }
  }

  void add(Entry entry) {
    Batch batch = offer(entry, false);
    if (batch.bytes > MAX_WAITING_BYTES) {
      flush(batch);
      batch.durable.join();
    } else {
      flusher.soon(() -> flush(batch));
    }
  }

  /** Completes with whether {@code entry}, and all before it, became durable. */
  CompletableFuture<Boolean> commit(Entry entry) {
    return offer(entry, true).durable;
  }

  /** Completes once all that was added is durable or lost. */
  CompletableFuture<Boolean> drain() {
    lock.lock();
    try {
      Batch last = filling.entries.isEmpty() ? inFlight : filling;
      flush(filling);
      return last == null ? completedFuture(true) : last.durable;
    } finally {
      lock.unlock();
    }
  }

  /** Whether nothing is in flight, and one entry waits. */
  boolean holdsOneEntry() {
    lock.lock();
    try {
      return inFlight == null && filling.entries.size() == 1;
    } finally {
      lock.unlock();
    }
  }

  /** The record in flight is durable. */
  void acknowledge() {
    Batch done;
    lock.lock();
    try {
      done = inFlight;
      inFlight = null;
      sendIfDue();
    } finally {
      lock.unlock();
    }
    if (done != null) {
      done.durable.complete(true);
    }
  }

  /** Nothing more will be written. */
  void close() {
    lock.lock();
    try {
      closed = true;
      filling.durable.complete(false);
      if (inFlight != null) {
        inFlight.durable.complete(false);
      }
    } finally {
      lock.unlock();
    }
  }

  private Batch offer(Entry entry, boolean now) {
    lock.lock();
    try {
      Batch batch = filling;
      batch.entries.add(entry);
      batch.bytes += sizeOf(entry);
      if (now) {
        batch.due = true;
        sendIfDue();
      }
      return batch;
    } finally {
      lock.unlock();
    }
  }

  private void flush(Batch batch) {
    if (batch.due) {
      return;
    }
    lock.lock();
    try {
      batch.due = !batch.entries.isEmpty();
      sendIfDue();
    } finally {
      lock.unlock();
    }
  }

  private void sendIfDue() {
    if (filling.due && inFlight == null && !closed) {
      inFlight = filling;
      filling = new Batch();
      journal.accept(inFlight.entries);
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
