package dev.holdfast.persistence.internal.plugin;

import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.engine.Engine;
import dev.holdfast.persistence.internal.engine.Engines;
import dev.holdfast.persistence.internal.engine.ScalaFutures;
import dev.holdfast.persistence.internal.journal.PayloadCodec;
import dev.holdfast.persistence.internal.journal.StorableText;
import dev.holdfast.persistence.internal.lane.Write;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.snapshot.Retention;
import dev.holdfast.persistence.spi.NumberedEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.persistence.AtomicWrite;
import org.apache.pekko.persistence.JournalProtocol;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.journal.japi.AsyncWriteJournal;
import scala.concurrent.Future;
import scala.jdk.javaapi.CollectionConverters;

/** The plugin {@code holdfast.journal}. */
public final class SealedJournal extends AsyncWriteJournal {
  private final Engines engines = Engines.of(context().system());

  private final Executor dispatcher = context().dispatcher();

  /** Who asked for each replay that has yet to start. Pekko does not pass that on. */
  private final Map<String, ActorRef> recovering = new ConcurrentHashMap<>();

  @Override
  public void aroundReceive(
      scala.PartialFunction<Object, scala.runtime.BoxedUnit> receive, Object message) {
    if (message instanceof JournalProtocol.ReplayMessages replay
        && replay.fromSequenceNr() <= replay.toSequenceNr()) {
      recovering.put(replay.persistenceId(), replay.persistentActor());
    }
    super.aroundReceive(receive, message);
  }

  @Override
  public Future<Iterable<Optional<Exception>>> doAsyncWriteMessages(Iterable<AtomicWrite> writes) {
    return ScalaFutures.of(engines.async(engine -> write(engine, writes)));
  }

  /** Pekko sends the writes of one persistent actor at a time. */
  private CompletionStage<Iterable<Optional<Exception>>> write(
      Engine engine, Iterable<AtomicWrite> writes) {
    AtomicWrite first = writes.iterator().next();
    String streamId = first.persistenceId();
    if (first.payload().head().payload() instanceof NumberedEvent event) {
      return engine
          .lane(streamId)
          .append(engine.codec().toWrite(streamId, event), dispatcher)
          .thenApply(head -> List.of(Optional.empty()));
    }
    long now = System.currentTimeMillis();
    List<Optional<Exception>> results = new ArrayList<>(1);
    List<EventRow> rows = new ArrayList<>(1);
    StreamStatus status = null;
    long last = 0;
    for (AtomicWrite write : writes) {
      int accepted = rows.size();
      last = write.highestSequenceNr();
      try {
        StreamStatus carried = status;
        for (PersistentRepr repr : CollectionConverters.asJava(write.payload())) {
          rows.add(engine.codec().toRow(repr, now));
          carried =
              PayloadCodec.eventOf(repr) instanceof StreamStatus.Carrier carrier
                  ? carrier.streamStatus()
                  : carried;
        }
        status = carried;
        results.add(Optional.empty());
      } catch (Exception e) {
        rows.subList(accepted, rows.size()).clear();
        results.add(Optional.of(e));
      }
    }
    return engine
        .lane(streamId)
        .append(new Write(streamId, first.lowestSequenceNr(), last, rows, status), dispatcher)
        .thenApply(head -> results);
  }

  @Override
  public Future<Long> doAsyncReadHighestSequenceNr(String streamId, long from) {
    return ScalaFutures.of(
        engines
            .async(engine ->
                engine
                    .store()
                    .mirror()
                    .comparison()
                    .confirm(StorableText.check("A persistence id", streamId))
                    .thenCompose(
                        confirmed -> engine.lane(streamId).readHead(streamId, from, dispatcher))
                    .thenApply(Head::sequence))
            .whenComplete((highest, failure) -> {
              if (failure != null || highest == 0 || highest <= from) {
                recovering.remove(streamId);
              }
            }));
  }

  @Override
  public Future<Void> doAsyncReplayMessages(
      String streamId, long from, long to, long max, Consumer<PersistentRepr> callback) {
    ActorRef actor = recovering.remove(streamId);
    return ScalaFutures.of(
        engines.async(engine -> {
          ReplayFlow flow = new ReplayFlow(actor, engine.codec()::toRepr, callback);
          return engine
              .lane(streamId)
              .knownHead(streamId, dispatcher)
              .thenCompose(head -> engine.recovery().replay(head, from, to, max, flow))
              .thenRun(flow::flush);
        }));
  }

  @Override
  public Future<Void> doAsyncDeleteMessagesTo(String streamId, long to) {
    return ScalaFutures.of(
        engines.async(engine ->
            engine
                .lane(streamId)
                .readHead(streamId, 0, dispatcher)
                .thenCompose(head ->
                    engine.onStoreThread(() -> {
                      new Retention(engine.store().inspector()).deleteEvents(streamId, to);
                      engine.store().mirror().changed(streamId);
                      return true;
                    }))
                .thenAccept(deleted -> {})));
  }
}
