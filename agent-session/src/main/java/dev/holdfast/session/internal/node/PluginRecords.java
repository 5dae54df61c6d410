package dev.holdfast.session.internal.node;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.spi.SessionJournal;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.session.Records;
import dev.holdfast.session.internal.session.SessionRecord;
import dev.holdfast.session.internal.snapshot.Loader;
import dev.holdfast.session.internal.snapshot.Stored;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The sessions' way to the real store. */
record PluginRecords(HoldfastPlugin plugin, SessionJournal journal, Owners owners, String address)
    implements Records {
  @Override
  public CompletionStage<?> append(SessionId id, SessionRecord record) {
    return journal.append(id.streamId(), record);
  }

  @Override
  public CompletionStage<Long> head(SessionId id) {
    return journal.confirmHead(id.streamId());
  }

  @Override
  public CompletionStage<Long> lost(SessionId id) {
    return journal.knownStatus(id.streamId()).thenApply(StreamStatus::lostEvents);
  }

  @Override
  public <T> CompletionStage<T> read(SessionId id, Function<LongFunction<List<Entry>>, T> work) {
    return plugin.withStore(
        store -> work.apply(sequence -> Loader.record(store, id.streamId(), sequence)));
  }

  @Override
  public <T> CompletionStage<T> readSessions(Function<Function<SessionId, SessionState>, T> work) {
    return plugin.withStore(store ->
        work.apply(id -> {
          try {
            return Loader.fromSnapshot(store, id.streamId(), Long.MAX_VALUE).state();
          } catch (DamagedStreamException | ErasedStreamException e) {
            return SessionState.EMPTY;
          }
        }));
  }

  @Override
  public CompletionStage<?> setStatus(SessionId id, long sequence, StreamStatus status) {
    return plugin.withStore(
        store -> SessionStore.of(store).setStatus(id.streamId(), sequence, status));
  }

  @Override
  public CompletionStage<?> saveSnapshot(SessionId id, long sequence, Stored snapshot) {
    return plugin
        .saveSnapshot(id.streamId(), sequence, snapshot)
        .thenCompose(saved ->
            saved.parent() == null ? plugin.pruneSnapshots(id.streamId()) : completedFuture(0));
  }

  @Override
  public void reportFlip(
      SessionId id, BitFlipException flip, @Nullable Instant lastKnownGood, String remedy) {
    Receipt receipt = flip.receipt(id.streamId(), lastKnownGood, Instant.now(), address, remedy);
    plugin
        .withStore(store -> {
          SessionStore.of(store).addReceipt(receipt);
          return true;
        })
        .exceptionally(failure -> {
          LoggerFactory.getLogger(PluginRecords.class)
              .warn("The receipt for a flip in {} could not be stored", receipt.region().name());
          return false;
        });
  }

  @Override
  public CompletionStage<Optional<Set<Long>>> liveOwners() {
    return owners.live();
  }
}
