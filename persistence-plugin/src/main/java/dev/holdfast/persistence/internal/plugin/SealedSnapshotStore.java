package dev.holdfast.persistence.internal.plugin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.internal.engine.Engine;
import dev.holdfast.persistence.internal.engine.Engines;
import dev.holdfast.persistence.internal.engine.ScalaFutures;
import dev.holdfast.persistence.internal.journal.StorableText;
import dev.holdfast.persistence.internal.snapshot.Retention;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.pekko.persistence.SaveSnapshotFailure;
import org.apache.pekko.persistence.SaveSnapshotSuccess;
import org.apache.pekko.persistence.SelectedSnapshot;
import org.apache.pekko.persistence.SnapshotMetadata;
import org.apache.pekko.persistence.SnapshotProtocol;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;
import org.apache.pekko.persistence.snapshot.japi.SnapshotStore;
import scala.Option;
import scala.concurrent.Future;

/** The plugin {@code holdfast.snapshot-store}. */
public final class SealedSnapshotStore extends SnapshotStore {
  private final Engines engines = Engines.of(context().system());
  private final DroppedEvents dropped = new DroppedEvents(context());

  @Override
  public Future<Optional<SelectedSnapshot>> doLoadAsync(
      String streamId, SnapshotSelectionCriteria criteria) {
    return ScalaFutures.of(
        engines.async(engine ->
            engine
                .recovery()
                .mayHaveSnapshot(StorableText.check("A persistence id", streamId))
                .thenCompose(maybe ->
                    maybe
                        ? engine.onStoreThread(() -> load(engine, streamId, criteria))
                        : completedFuture(Optional.empty()))));
  }

  private static Optional<SelectedSnapshot> load(
      Engine engine, String streamId, SnapshotSelectionCriteria criteria) {
    AtomicReference<Option<Object>> metadata = new AtomicReference<>();
    return engine
        .store()
        .snapshotAccess()
        .load(
            streamId,
            matching(criteria),
            row -> {
              metadata.set(engine.codec().decodeMetadata(streamId, row.metadata()));
              return engine.codec().decode(streamId, row.state());
            })
        .map(loaded ->
            SelectedSnapshot.create(
                new SnapshotMetadata(
                    streamId,
                    loaded.info().sequence(),
                    loaded.info().created().toEpochMilli(),
                    metadata.get()),
                loaded.state()));
  }

  @Override
  public Future<Void> doSaveAsync(SnapshotMetadata metadata, Object snapshot) {
    return run(engine ->
        engine.saveSnapshot(
            metadata.persistenceId(),
            metadata.sequenceNr(),
            metadata.timestamp(),
            snapshot,
            engine.codec().encodeMetadata(metadata.persistenceId(), metadata.metadata())));
  }

  /**
   * After a failed save Pekko would delete the snapshot at that number, in case half of it was
   * written. Saves here are atomic, so that could only destroy a good one.
   */
  @Override
  public void aroundReceive(
      scala.PartialFunction<Object, scala.runtime.BoxedUnit> receive, Object message) {
    if (message instanceof SnapshotProtocol.SaveSnapshot) {
      dropped.saving(sender());
    }
    if (message instanceof SaveSnapshotFailure) {
      dropped.saved(sender(), () -> sender().tell(message, self()));
    } else if (message instanceof SaveSnapshotSuccess) {
      dropped.saved(sender(), () -> super.aroundReceive(receive, message));
    } else {
      super.aroundReceive(receive, message);
    }
  }

  @Override
  public Future<Void> doDeleteAsync(SnapshotMetadata metadata) {
    return delete(
        metadata.persistenceId(),
        info ->
            info.sequence() == metadata.sequenceNr()
                && (metadata.timestamp() == 0
                    || metadata.timestamp() == info.created().toEpochMilli()));
  }

  @Override
  public Future<Void> doDeleteAsync(String streamId, SnapshotSelectionCriteria criteria) {
    return delete(streamId, matching(criteria));
  }

  private Future<Void> delete(String streamId, Predicate<SnapshotInfo> doomed) {
    return run(engine -> {
      new Retention(engine.store().inspector()).deleteSnapshots(streamId, doomed);
      engine.store().mirror().changed(streamId);
    });
  }

  private Future<Void> run(Consumer<Engine> work) {
    return ScalaFutures.of(
        engines.async(engine ->
            engine
                .onStoreThread(() -> {
                  work.accept(engine);
                  return true;
                })
                .thenAccept(done -> {})));
  }

  private static Predicate<SnapshotInfo> matching(SnapshotSelectionCriteria criteria) {
    return info ->
        info.sequence() >= criteria.minSequenceNr()
            && info.sequence() <= criteria.maxSequenceNr()
            && info.created().toEpochMilli() >= criteria.minTimestamp()
            && info.created().toEpochMilli() <= criteria.maxTimestamp();
  }
}
