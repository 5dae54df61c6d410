package dev.holdfast.persistence;

import dev.holdfast.persistence.internal.Engines;
import dev.holdfast.persistence.internal.dispatch.Errands;
import dev.holdfast.persistence.internal.lease.LeaseTable;
import dev.holdfast.persistence.internal.lease.LocalLeases;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.snapshot.Pruning;
import dev.holdfast.persistence.internal.sql.Database;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pekko.actor.AbstractExtensionId;
import org.apache.pekko.actor.ClassicActorSystemProvider;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Extension;

/**
 * The plugin of one actor system: what it offers beyond Pekko's journal and snapshot interfaces.
 */
public final class HoldfastPlugin implements Extension {
  public static final String JOURNAL = "holdfast.journal";
  public static final String SNAPSHOT_STORE = "holdfast.snapshot-store";
  public static final String READ_JOURNAL = "holdfast.read-journal";

  /**
   * For actors that never block, and that use {@link #DISPATCHER_JOURNAL}. See {@link #lendThread}.
   */
  public static final String DISPATCHER = "holdfast.dispatcher";

  /** {@link #JOURNAL}, on {@link #DISPATCHER}. */
  public static final String DISPATCHER_JOURNAL = "holdfast.dispatcher-journal";

  private static final AbstractExtensionId<HoldfastPlugin> ID =
      new AbstractExtensionId<>() {
        @Override
        public HoldfastPlugin createExtension(ExtendedActorSystem system) {
          return new HoldfastPlugin(system);
        }
      };

  private final Engines engines;

  private HoldfastPlugin(ExtendedActorSystem system) {
    engines = Engines.of(system);
  }

  public static HoldfastPlugin get(ClassicActorSystemProvider system) {
    return ID.get(system);
  }

  /** Opens the store if this is its first use. The plugin closes it when the system stops. */
  public Store store() {
    return engines.get().store();
  }

  public Leases leases() {
    Database database = engines.get().store().ledger().database();
    return database.dialect().isServer() ? new LeaseTable(database) : new LocalLeases(database);
  }

  /** Runs blocking {@code work} on the plugin's own threads. */
  public <T> CompletionStage<T> withStore(Function<Store, T> work) {
    return engines.async(engine -> engine.onStoreThread(() -> work.apply(engine.store())));
  }

  /**
   * The stream's last sequence number, read from the database after this node's writes in flight.
   * An owner that is at another number is stale. Fails if the stream is quarantined or erased.
   */
  public CompletionStage<Long> confirmHead(String streamId) {
    return engines.async(
        engine -> engine.lane(streamId).readHead(streamId, 0).thenApply(Head::sequence));
  }

  /**
   * The status in the head that this node last read or wrote, as it does when an actor recovers.
   */
  public CompletionStage<StreamStatus> knownStatus(String streamId) {
    return engines.async(
        engine -> engine.lane(streamId).knownHead(streamId).thenApply(Head::streamStatus));
  }

  /**
   * Calls {@code send}, which tells an actor on {@link #DISPATCHER} to write to this stream. On a
   * quiet node this thread then runs that actor, the journal and the commit, which is quicker than
   * waiting for other threads to. So it may block for as long as the write takes: never call it
   * from an actor.
   */
  public <T> T lendThread(String streamId, Supplier<T> send) {
    return engines.get().canBorrowThread(streamId) ? Errands.runAfter(send) : send.get();
  }

  /**
   * Saves a state or {@link SnapshotDelta} for event {@code sequence}, without pausing its actor.
   */
  public CompletionStage<SnapshotInfo> saveSnapshot(
      String streamId, long sequence, Object snapshot) {
    return engines.async(
        engine -> engine.onStoreThread(() -> engine.saveSnapshot(streamId, sequence, snapshot)));
  }

  /**
   * Deletes the snapshots that lie behind the two newest bases that verify, and gives their number.
   */
  public CompletionStage<Integer> pruneSnapshots(String streamId) {
    return engines.async(
        engine ->
            engine.onStoreThread(
                () -> {
                  int pruned = Pruning.prune(engine.store().inspector(), streamId);
                  engine.store().mirror().changed(streamId);
                  return pruned;
                }));
  }

  /** Lets the supervisor derive damaged snapshots again. Register it on every node. */
  public void registerRebuilder(SnapshotRebuilder rebuilder) {
    engines.rebuilders().add(rebuilder);
  }
}
