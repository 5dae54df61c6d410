package dev.holdfast.session.simulation;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.session.Records;
import dev.holdfast.session.internal.session.SessionRecord;
import dev.holdfast.session.internal.snapshot.Stored;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A process's way to the database in memory, through its lane. */
record SimulatedRecords(World world, SimulatedProcess process) implements Records {
  CompletableFuture<Head> write(SessionId id, SessionRecord record) {
    world.mayStrike(process);
    return process.lane.append(
        id.streamId(),
        record.sequence(),
        RecordCodec.encode(record.entries()),
        record.streamStatus());
  }

  @Override
  public CompletionStage<?> append(SessionId id, SessionRecord record) {
    CompletionStage<?> stored = write(id, record);
    return world.planted == PlantedFault.EARLY_ACKNOWLEDGEMENT ? completedFuture(true) : stored;
  }

  @Override
  public CompletionStage<Long> head(SessionId id) {
    return world.planted == PlantedFault.HEAD_UNCONFIRMED && world.database.state(id).open() == null
        ? completedFuture(0L)
        : process.lane.readHead(id.streamId()).thenApply(Head::sequence);
  }

  @Override
  public CompletionStage<Long> lost(SessionId id) {
    return completedFuture(0L);
  }

  @Override
  public <T> CompletionStage<T> read(SessionId id, Function<LongFunction<List<Entry>>, T> work) {
    return later(() ->
        work.apply(sequence ->
            RecordCodec.decode(world.database.payloads(id.streamId()).get((int) sequence - 1))));
  }

  @Override
  public <T> CompletionStage<T> readSessions(Function<Function<SessionId, SessionState>, T> work) {
    return later(() ->
        work.apply(id ->
            world.planted == PlantedFault.CIRCLES_UNSEEN
                ? SessionState.EMPTY
                : world.database.state(id)));
  }

  @Override
  public CompletionStage<?> setStatus(SessionId id, long sequence, StreamStatus status) {
    return CompletableFuture.runAsync(
        () -> world.database.setStatus(id.streamId(), sequence, status), process::execute);
  }

  @Override
  public CompletionStage<?> saveSnapshot(SessionId id, long sequence, Stored snapshot) {
    return failedFuture(new StoreException("This database keeps no snapshots"));
  }

  @Override
  public void reportFlip(
      SessionId id, BitFlipException flip, Instant lastKnownGood, String remedy) {
    world.promises.check(false, "The fold did not give the digest that a turn recorded");
  }

  @Override
  public CompletionStage<Optional<Set<Long>>> liveOwners() {
    return later(() ->
        Optional.of(
                world.everyProcess.stream()
                    .filter(
                        other -> other.holdsLease() && world.planted != PlantedFault.LEASES_IGNORED)
                    .map(other -> other.id)
                    .collect(Collectors.toSet()))
            .filter(live -> !world.database.isAway()));
  }

  private <T> CompletionStage<T> later(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, process::execute);
  }
}
