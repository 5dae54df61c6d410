package dev.holdfast.persistence.internal.journal;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.sql.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Keeps the requests of a stream whose head someone else has locked apart, so that its lane can go
 * on.
 */
final class LockedStreams {
  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Map<String, List<Request>> held = new ConcurrentHashMap<>();
  private final Database database;
  private final long timeoutNanos;
  private final Consumer<Request> submit;

  /** {@code submit} gives the lane a reminder, which comes back to {@link #release}. */
  LockedStreams(Database database, long timeoutNanos, Consumer<Request> submit) {
    this.database = database;
    this.timeoutNanos = timeoutNanos;
    this.submit = submit;
  }

  void hold(String streamId) {
    held.put(streamId, new ArrayList<>());
    remind(streamId);
  }

  void failAll(StoreException cause) {
    held.values().stream()
        .flatMap(List::stream)
        .forEach(request -> request.answer.completeExceptionally(cause));
  }

  /** Puts the held requests of each stream that is free again, or has waited too long, first. */
  List<Request> release(List<Request> batch) {
    if (held.isEmpty()) {
      return batch;
    }
    List<Request> open = new ArrayList<>();
    for (Request request : batch) {
      List<Request> waiting = request.isReminder ? held.get(request.streamId) : null;
      if (waiting != null
          && !waiting.isEmpty()
          && System.nanoTime() - waiting.get(0).submitted < timeoutNanos
          && !locked(List.of(request)).isEmpty()) {
        remind(request.streamId);
      } else if (waiting != null) {
        open.addAll(requireNonNull(held.remove(request.streamId)));
      }
    }
    open.addAll(batch);
    return open;
  }

  List<Request> withoutHeld(List<Request> requests) {
    List<Request> open = new ArrayList<>(requests.size());
    for (Request request : requests) {
      if (!request.isReminder) {
        held.getOrDefault(request.streamId, open).add(request);
      }
    }
    return open;
  }

  Set<String> locked(List<Request> requests) {
    try {
      return database.writeAtOnce(
          sql ->
              HeadTable.locked(sql, requests.stream().map(request -> request.streamId).toList()));
    } catch (StoreException e) {
      // The commit that follows meets the same trouble, and deals with it.
      return Set.of();
    }
  }

  void remind(String streamId) {
    Request reminder = new Request(streamId, null, 0, Runnable::run);
    reminder.isReminder = true;
    CompletableFuture.delayedExecutor(LOOK_NANOS, TimeUnit.NANOSECONDS)
        .execute(() -> submit.accept(reminder));
  }
}
