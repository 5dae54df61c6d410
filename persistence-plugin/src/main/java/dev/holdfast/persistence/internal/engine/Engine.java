package dev.holdfast.persistence.internal.engine;

import com.typesafe.config.Config;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.SnapshotDelta;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.SnapshotRebuilder;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoreSetup;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.internal.audit.Observer;
import dev.holdfast.persistence.internal.cipher.RecordCipher;
import dev.holdfast.persistence.internal.journal.PayloadCodec;
import dev.holdfast.persistence.internal.journal.Recovery;
import dev.holdfast.persistence.internal.journal.StorableText;
import dev.holdfast.persistence.internal.lane.Lane;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.store.LedgerStore;
import dev.holdfast.persistence.internal.supervisor.Supervision;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.serialization.SerializationExtension;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The open store of one actor system, with the threads that serve it. */
public final class Engine {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

  private final LedgerStore store;
  private final PayloadCodec codec;
  private final Lane lane;
  private final Recovery recovery;
  private final ExecutorService storeThreads;
  private final ExecutorService supervisorThreads =
      Executors.newCachedThreadPool(Threads.named("holdfast-supervisor"));
  private volatile @Nullable String refusal;

  Engine(ExtendedActorSystem system, List<SnapshotRebuilder> rebuilders) {
    Config root = system.settings().config();
    Config config = root.getConfig("holdfast");
    StoreSettings configured = StoreSettings.from(root);
    StoreSettings settings =
        system
            .settings()
            .setup()
            .get(StoreSetup.class)
            .map(setup -> setup.adjust(configured))
            .orElse(configured);
    Observer observer =
        new Observer(
            system.provider().getDefaultAddress().hostPort(), system.eventStream()::publish);
    store = new LedgerStore(settings, Access.CREATE, observer);
    try {
      store.keyring().checkUsable();
    } catch (StoreSetupException e) {
      store.close();
      throw e;
    }
    codec =
        new PayloadCodec(
            SerializationExtension.get(system),
            config.getBytes("store.max-record-size"),
            store.keyring());
    store.rebuildWith((streamId, sequence) ->
        rebuilders.stream()
            .flatMap(r -> r.rebuild(store, streamId, sequence).stream())
            .findFirst()
            .map(state -> codec.encode(streamId, state)));

    boolean server = store.ledger().database().dialect().isServer();
    int rounds = server ? config.getInt("store.write-lanes") : 1;
    lane =
        new Lane(
            store.inspector(),
            store.mirror()::changed,
            new Lane.Limits(
                config.getDuration("store.write-timeout"),
                rounds * config.getInt("store.max-waiting-writes"),
                rounds));
    storeThreads =
        Executors.newFixedThreadPool(
            config.getInt("store.reader-threads"), Threads.named("holdfast-store"));
    recovery = new Recovery(store.eventReader(), store.ledger(), storeThreads, system.dispatcher());
    system.registerOnTermination((Runnable) this::close);
    store.mirror().start();
    if (store.keyring().isEncrypted()) {
      Duration interval = config.getDuration("store.key-refresh-interval");
      var _ =
          system
              .scheduler()
              .scheduleWithFixedDelay(
                  interval,
                  interval,
                  () -> supervisorThreads.execute(this::refreshKeys),
                  system.dispatcher());
    }

    Supervision.start(
        system,
        store,
        config,
        supervisorThreads,
        () ->
            refusal =
                server
                    ? null
                    : "An H2 store serves one node, and this cluster has more. Set holdfast.store.url to a PostgreSQL database that all nodes share.");
  }

  public LedgerStore store() {
    return store;
  }

  public PayloadCodec codec() {
    return codec;
  }

  public Recovery recovery() {
    return recovery;
  }

  /** The lane, for a stream that may use it. */
  public Lane lane(String streamId) {
    String refused = refusal;
    if (refused != null) {
      throw new StoreSetupException(refused);
    }
    // Checked here, because an id that the database refuses would fail the whole batch's read.
    StorableText.check("A persistence id", streamId);
    if (streamId.equals(RecordCipher.KEY_STREAM)) {
      throw new IllegalArgumentException("The persistence id " + streamId + " is reserved");
    }
    return lane;
  }

  public <T> CompletableFuture<T> onStoreThread(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, storeThreads);
  }

  public SnapshotInfo saveSnapshot(String streamId, long sequence, Object snapshot) {
    return saveSnapshot(streamId, sequence, System.currentTimeMillis(), snapshot, Payload.NONE);
  }

  public SnapshotInfo saveSnapshot(
      String streamId, long sequence, long created, Object snapshot, Payload metadata) {
    Long parent = snapshot instanceof SnapshotDelta delta ? delta.parentSequence() : null;
    SnapshotRow row =
        new SnapshotRow(
            StorableText.check("A persistence id", streamId),
            sequence,
            created,
            parent,
            codec.encode(streamId, snapshot),
            metadata,
            null);
    store.snapshotAccess().save(row);
    store.mirror().changed(streamId);
    return row.info();
  }

  private void refreshKeys() {
    try {
      store.keyring().refresh();
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(Engine.class)
          .warn(
              "The node goes on with the encryption keys that it has. {}",
              e instanceof StoreException ? e.getMessage() : e.getClass().getName());
    }
  }

  private void close() {
    lane.close();
    recovery.close();
    Threads.drain(storeThreads, CLOSE_TIMEOUT);
    Threads.drain(supervisorThreads, CLOSE_TIMEOUT);
    store.close();
  }
}
