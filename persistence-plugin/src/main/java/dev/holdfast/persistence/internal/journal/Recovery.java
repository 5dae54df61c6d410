package dev.holdfast.persistence.internal.journal;

import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.internal.batch.Answers;
import dev.holdfast.persistence.internal.batch.Batcher;
import dev.holdfast.persistence.internal.chain.ChainWalk;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Serves the reads of many recovering actors with few queries. Long or troubled streams are read
 * alone.
 */
public final class Recovery implements AutoCloseable {
  private static final int MAX_WAITING = 100_000;
  private static final int MAX_BATCH = 64;
  private static final int SHORT_STREAM_EVENTS = 64;

  private record Replay(
      Head head,
      long from,
      long to,
      long max,
      Consumer<EventRow> visitor,
      CompletableFuture<Boolean> done) {
    EventTable.Range range() {
      return new EventTable.Range(
          head.streamId(), Math.max(from, head.deletedTo() + 1), head.sequence());
    }
  }

  private record Probe(String streamId, CompletableFuture<Boolean> answer) {}

  private final EventReader events;
  private final Ledger ledger;
  private final Executor readers;
  private final Executor dispatcher;

  /** At most one thread for each long replay, which would otherwise wait for its pages. */
  private final ExecutorService fetchers =
      Executors.newCachedThreadPool(Threads.named("holdfast-fetch"));

  private final Batcher<Replay> replays;
  private final Batcher<Probe> probes;

  public Recovery(EventReader events, Ledger ledger, Executor readers, Executor dispatcher) {
    this.dispatcher = dispatcher;
    this.events = events;
    this.ledger = ledger;
    this.readers = readers;
    this.replays =
        new Batcher<>(
            "holdfast-replay",
            MAX_WAITING,
            MAX_BATCH,
            this::replayTogether,
            (replay, e) -> replay.done.completeExceptionally(e));
    this.probes =
        new Batcher<>(
            "holdfast-probe",
            MAX_WAITING,
            MAX_BATCH * 8,
            this::probeTogether,
            (probe, e) -> probe.answer.completeExceptionally(e));
  }

  /**
   * Whether the stream has a snapshot or should have one. Most do not, and need no further query.
   */
  public CompletableFuture<Boolean> mayHaveSnapshot(String streamId) {
    Probe probe = new Probe(streamId, new CompletableFuture<>());
    probes.submit(probe);
    return probe.answer;
  }

  public CompletableFuture<Void> replay(
      Head head, long from, long to, long max, Consumer<EventRow> visitor) {
    Replay replay = new Replay(head, from, to, max, visitor, new CompletableFuture<>());
    if (head.sequence() - replay.range().first() < SHORT_STREAM_EVENTS) {
      replays.submit(replay);
    } else {
      replayAlone(replay);
    }
    return replay.done.thenAccept(done -> {});
  }

  private void probeTogether(List<Probe> batch) {
    Set<String> found =
        ledger
            .database()
            .read(sql -> SnapshotTable.expected(sql, batch.stream().map(Probe::streamId).toList()));
    Answers answers = new Answers();
    batch.forEach(probe ->
        answers.add(dispatcher, () -> probe.answer.complete(found.contains(probe.streamId))));
    answers.send();
  }

  private void replayTogether(List<Replay> batch) {
    Map<String, List<EventRow>> rows =
        ledger
            .database()
            .read(sql -> EventTable.pages(sql, batch.stream().map(Replay::range).toList()))
            .stream()
            .collect(
                Collectors.groupingBy(EventRow::streamId, Collectors.toCollection(ArrayList::new)));
    Answers answers = new Answers();
    for (Replay replay : batch) {
      Optional<List<EventRow>> verified =
          verify(replay, rows.getOrDefault(replay.head.streamId(), new ArrayList<>()));
      if (verified.isPresent()) {
        answers.add(dispatcher, () -> answer(replay, () -> verified.get().forEach(replay.visitor)));
      } else {
        replayAlone(replay);
      }
    }
    answers.send();
  }

  /** Empty if the rows are not simply the whole chain. Reading alone then finds out why. */
  private Optional<List<EventRow>> verify(Replay replay, List<EventRow> rows) {
    rows.sort(Comparator.comparingLong(EventRow::sequence));
    List<EventRow> verified = new ArrayList<>(rows.size());
    ChainWalk walk =
        new ChainWalk(
            replay.head, replay.from, replay.to, replay.max, ledger.sealer(), verified::add);
    try {
      for (int i = 0;
          i < rows.size() && !walk.isFinished() && EventTable.isWhole(rows.get(i));
          i++) {
        walk.accept(rows.get(i));
      }
    } catch (ChainWalk.Mismatch e) {
      return Optional.empty();
    }
    return walk.isFinished() ? Optional.of(verified) : Optional.empty();
  }

  private void replayAlone(Replay replay) {
    readers.execute(() ->
        answer(
            replay,
            () ->
                events.read(
                    replay.head, replay.from, replay.to, replay.max, replay.visitor, fetchers)));
  }

  private static void answer(Replay replay, Runnable work) {
    try {
      work.run();
      replay.done.complete(true);
    } catch (Throwable e) {
      // A serializer written in Scala can throw anything, and the actor must hear of it.
      replay.done.completeExceptionally(e);
    }
  }

  @Override
  public void close() {
    replays.close();
    probes.close();
    Threads.drain(fetchers, Duration.ofSeconds(10));
  }
}
