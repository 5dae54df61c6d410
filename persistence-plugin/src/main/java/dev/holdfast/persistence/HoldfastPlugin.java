package dev.holdfast.persistence;

import dev.holdfast.persistence.internal.engine.Engines;
import dev.holdfast.persistence.internal.snapshot.Pruning;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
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

  /** Runs blocking {@code work} on the plugin's own threads. */
  public <T> CompletionStage<T> withStore(Function<Store, T> work) {
    return engines.async(engine -> engine.onStoreThread(() -> work.apply(engine.store())));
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
    return engines.async(engine ->
        engine.onStoreThread(() -> {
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
