package dev.holdfast.persistence.internal.mirror;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.batch.Batcher;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import dev.holdfast.persistence.internal.repair.HeadComparison;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Holds the store against its mirror, which shows whether it has gone back in time. */
public final class MirrorComparison {
  private static final long CONFIRM_TIMEOUT_MILLIS = 1_000;

  private record Confirmation(String streamId, CompletableFuture<Boolean> done) {}

  private final MirrorConnection connection;
  private final Inspector primary;
  private final Ledger store;
  private final Consumer<String> needsCopy;
  private final AtomicBoolean comparing = new AtomicBoolean();

  /** One probes, also while the other compares. */
  private final ScheduledExecutorService threads =
      Executors.newScheduledThreadPool(2, Threads.named("holdfast-mirror-probe"));

  private volatile @Nullable Batcher<Confirmation> confirmations;

  MirrorComparison(MirrorConnection connection, Inspector primary, Consumer<String> needsCopy) {
    this.connection = connection;
    this.primary = primary;
    this.store = primary.ledger();
    this.needsCopy = needsCopy;
  }

  void start() {
    confirmations =
        new Batcher<>(
            "holdfast-mirror-confirm",
            10_000,
            256,
            this::confirmTogether,
            (confirmation, e) -> confirmation.done.completeExceptionally(e));
    StoreTable.useWaiver(store.database());
    var _ = threads.scheduleWithFixedDelay(this::probe, 0, 1, TimeUnit.SECONDS);
  }

  boolean isStarted() {
    return confirmations != null;
  }

  /** Lets streams recover uncompared until the store's database is next away. */
  public void waive() {
    store.database().change(StoreTable::waiveComparison);
    if (isStarted()) {
      StoreTable.useWaiver(store.database());
    }
  }

  /**
   * Completes once a stream that is behind its mirror is quarantined. If the mirror cannot say, it
   * fails unless the two were compared since the store's database was last away: that may have come
   * back from an older backup.
   */
  public CompletableFuture<Boolean> confirm(String streamId) {
    Batcher<Confirmation> batcher = confirmations;
    if (batcher == null) {
      return completedFuture(true);
    }
    Confirmation confirmation = new Confirmation(streamId, new CompletableFuture<>());
    batcher.submit(confirmation);
    return confirmation.done;
  }

  private void confirmTogether(List<Confirmation> batch) {
    List<String> ids = batch.stream().map(Confirmation::streamId).toList();
    Map<String, HeadTable.Entry> theirs =
        connection.headsWithinTimeout(ids, CONFIRM_TIMEOUT_MILLIS);
    if (theirs == null && !store.database().read(StoreTable::isCompared)) {
      throw new StoreUnavailableException(
          "The store's database was away, and its mirror cannot be reached to show that it forgot nothing. Bring the mirror back, or run holdfast repair --waive-mirror.");
    }
    Map<String, HeadTable.Entry> ours =
        theirs == null ? Map.of() : store.database().read(sql -> HeadTable.find(sql, ids));
    for (Confirmation confirmation : batch) {
      Optional<Head> own =
          Optional.ofNullable(ours.get(confirmation.streamId)).map(HeadTable.Entry::head);
      Optional<Head> copied =
          Optional.ofNullable(theirs == null ? null : theirs.get(confirmation.streamId))
              .map(HeadTable.Entry::head)
              .filter(store::verifies);
      // Copying it makes the same comparison, as soon as the mirror answers.
      if (theirs == null
          || !Arrays.equals(
              own.map(Head::seal).orElse(null), copied.map(Head::seal).orElse(null))) {
        copied.ifPresent(head -> confrontIfAhead(head, own));
        needsCopy.accept(confirmation.streamId);
      }
      confirmation.done.complete(true);
    }
  }

  private void confrontIfAhead(Head theirs, Optional<Head> ours) {
    if (HeadComparison.contradicts(theirs, ours, store)) {
      primary.confront(theirs);
    }
  }

  /** Notices a mirror that has gone while nothing is copied, and a database that has been away. */
  private void probe() {
    if (connection.headsWithinTimeout(List.of(), MirrorConnection.PROBE_TIMEOUT_MILLIS) != null
        && comparing.compareAndSet(false, true)) {
      threads.execute(() -> {
        try {
          connection.tracking(() -> {
            if (!store.database().read(StoreTable::isCompared)) {
              reconcile();
            }
          });
        } finally {
          comparing.set(false);
        }
      });
    }
  }

  /** Compares all heads both ways, which catches what a node that died had not copied yet. */
  public void reconcile() {
    Ledger mirror = connection.inspector().ledger();
    String epoch = store.database().read(sql -> sql.dialect().epoch(sql));
    HeadComparison.differences(
        mirror,
        store,
        (theirs, ours) -> {
          confrontIfAhead(theirs, ours);
          needsCopy.accept(theirs.streamId());
        });
    store.database().change(sql -> StoreTable.setCompared(sql, epoch));
    HeadComparison.differences(store, mirror, (ours, theirs) -> needsCopy.accept(ours.streamId()));
  }

  void close() {
    Batcher<Confirmation> batcher = confirmations;
    if (batcher != null) {
      batcher.close();
    }
    threads.shutdown();
  }
}
