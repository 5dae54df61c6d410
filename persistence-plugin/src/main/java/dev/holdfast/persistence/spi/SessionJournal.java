package dev.holdfast.persistence.spi;

import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.engine.Engines;
import dev.holdfast.persistence.internal.lease.LeaseTable;
import dev.holdfast.persistence.internal.lease.LocalLeases;
import dev.holdfast.persistence.internal.lease.LocalShares;
import dev.holdfast.persistence.internal.lease.ShareTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.sql.Database;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.ClassicActorSystemProvider;

/** What the owner of a stream can do beside its actor. */
public final class SessionJournal {
  private final Engines engines;
  private final Executor dispatcher;

  public SessionJournal(ClassicActorSystemProvider system) {
    this.engines = Engines.of(system);
    this.dispatcher = system.classicSystem().dispatcher();
  }

  public Leases leases() {
    Database database = engines.get().store().ledger().database();
    return database.dialect().isServer() ? new LeaseTable(database) : new LocalLeases(database);
  }

  public Shares shares() {
    Database database = engines.get().store().ledger().database();
    return database.dialect().isServer() ? new ShareTable(database) : new LocalShares();
  }

  /**
   * * Stores an event exactly as the journal does, with no actor on the way. The result completes
   * on the lane's thread, so what follows it must be brief.
   */
  public CompletionStage<?> append(String streamId, NumberedEvent event) {
    return engines.async(
        engine -> engine.lane(streamId).append(engine.codec().toWrite(streamId, event), null));
  }

  /**
   * The stream's last sequence number, read from the database after this node's writes in flight.
   * An owner that is at another number is stale. Fails if the stream is quarantined or erased.
   */
  public CompletionStage<Long> confirmHead(String streamId) {
    return engines.async(engine ->
        engine.lane(streamId).readHead(streamId, 0, dispatcher).thenApply(Head::sequence));
  }

  /**
   * The status in the head that this node last read or wrote, as it does when an actor recovers.
   */
  public CompletionStage<StreamStatus> knownStatus(String streamId) {
    return engines.async(engine ->
        engine.lane(streamId).knownHead(streamId, dispatcher).thenApply(Head::streamStatus));
  }
}
