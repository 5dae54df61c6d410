package dev.holdfast.persistence.internal.mirror;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreHealth;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.Observer;
import dev.holdfast.persistence.internal.journal.Batcher;
import dev.holdfast.persistence.internal.journal.ChainWalk;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import dev.holdfast.persistence.internal.repair.Source;
import dev.holdfast.persistence.internal.repair.Witnesses;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.Threads;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The optional second database. Each node copies the streams that it changes, a moment later.
 * Nothing waits for a mirror that is slow or away; the lag says how much it would not cover.
 */
public final class Mirror implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Mirror.class);
  private static final int STREAMS_PER_COMMIT = 64;
  private static final long COPY_INTERVAL_MILLIS = 100;
  private static final long CONFIRM_TIMEOUT_MILLIS = 1_000;
  private static final long PROBE_TIMEOUT_MILLIS = 3_000;
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

  private record Confirmation(String streamId, CompletableFuture<Boolean> done) {}

  private final StoreSettings settings;
  private final Inspector primary;
  private final Ledger store;

  /** When each stream first changed since it was last copied. */
  private final Map<String, Long> dirty = new ConcurrentHashMap<>();

  private final Map<String, Long> copying = new ConcurrentHashMap<>();
  private final ScheduledExecutorService copier =
      Executors.newSingleThreadScheduledExecutor(Threads.named("holdfast-mirror"));
  private final ScheduledExecutorService prober =
      Executors.newSingleThreadScheduledExecutor(Threads.named("holdfast-mirror-probe"));
  private final ExecutorService readers =
      Executors.newCachedThreadPool(Threads.named("holdfast-mirror-read"));
  private volatile @Nullable Inspector copy;
  private volatile @Nullable Batcher<Confirmation> confirmations;
  private volatile boolean reachable = true;
  private final AtomicBoolean comparing = new AtomicBoolean();

  public Mirror(StoreSettings settings, Inspector primary) {
    this.settings = settings;
    this.primary = primary;
    this.store = primary.ledger();
  }

  public boolean isConfigured() {
    return settings.mirror() != null;
  }

  public List<Source> asSource() {
    return isConfigured() ? List.of(new Source("mirror", this::reachableLedger)) : List.of();
  }

  /** While the copier watches for the mirror's return, no repair needs to wait for a timeout. */
  private Ledger reachableLedger() {
    if (confirmations != null && !reachable) {
      throw new StoreUnavailableException("The mirror is unreachable");
    }
    return inspector().ledger();
  }

  /** Starts copying in the background. */
  public void start() {
    if (isConfigured()) {
      confirmations =
          new Batcher<>(
              "holdfast-witness",
              10_000,
              256,
              this::confirmTogether,
              (confirmation, e) -> confirmation.done.completeExceptionally(e));
      StoreTable.useWaiver(store.database());
      var unusedProbing = prober.scheduleWithFixedDelay(this::probe, 0, 1, TimeUnit.SECONDS);
      var unused =
          copier.scheduleWithFixedDelay(
              this::copyChanged, 0, COPY_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  /** The mirror's own inspector, which opens it if need be. */
  public Inspector inspector() {
    Inspector open = copy;
    return open != null ? open : open();
  }

  private synchronized Inspector open() {
    Inspector open = copy;
    if (open == null) {
      Ledger ledger =
          store.openCopy(
              settings,
              requireNonNull(settings.mirror()),
              store.database().isWritable() ? Access.CREATE : Access.READ);
      // Damage in the mirror is logged and has receipts there, but halts nobody.
      open =
          new Inspector(
              ledger,
              primary.budget(),
              Observer.logging(primary.observer().node() + ", in the mirror"));
      copy = open;
    }
    return open;
  }

  public void changed(String streamId) {
    if (isConfigured()) {
      dirty.putIfAbsent(streamId, System.nanoTime());
    }
  }

  /** Copies one stream before returning, if the mirror is there to take it. */
  public void copyNow(String streamId) {
    changed(streamId);
    if (isConfigured() && reachable) {
      tracking(() -> copyTogether(List.of(streamId)));
    }
  }

  /** Drops the mirror's history of a stream, as an operator accepts another. */
  public void forget(String streamId) {
    if (isConfigured()) {
      inspector()
          .ledger()
          .database()
          .change(
              sql -> {
                QuarantineTable.delete(sql, streamId);
                HeadTable.delete(sql, streamId);
                EventTable.delete(sql, EventTable.all(streamId));
                SnapshotTable.deleteAll(sql, streamId);
              });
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
    Map<String, HeadTable.Entry> theirs = headsWithinTimeout(ids, CONFIRM_TIMEOUT_MILLIS);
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
        changed(confirmation.streamId);
      }
      confirmation.done.complete(true);
    }
  }

  private void confrontIfAhead(Head theirs, Optional<Head> ours) {
    if (Witnesses.contradicts(theirs, ours, store)) {
      primary.confront(theirs);
    }
  }

  /** Notices a mirror that has gone while nothing is copied, and a database that has been away. */
  private void probe() {
    if (headsWithinTimeout(List.of(), PROBE_TIMEOUT_MILLIS) != null
        && comparing.compareAndSet(false, true)) {
      readers.execute(
          () -> {
            try {
              tracking(
                  () -> {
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

  /** Null if the mirror does not answer. */
  private @Nullable Map<String, HeadTable.Entry> headsWithinTimeout(List<String> ids, long millis) {
    // The first use may have to create the mirror's tables.
    long timeout = copy == null ? 10 * CONFIRM_TIMEOUT_MILLIS : millis;
    try {
      if (reachable) {
        return CompletableFuture.supplyAsync(
                () -> inspector().ledger().database().read(sql -> HeadTable.find(sql, ids)),
                readers)
            .orTimeout(timeout, TimeUnit.MILLISECONDS)
            .join();
      }
    } catch (CompletionException e) {
      unreachable(
          e.getCause() instanceof StoreException cause
              ? String.valueOf(cause.getMessage())
              : "it does not answer");
    }
    return null;
  }

  /** Compares all heads both ways, which catches what a node that died had not copied yet. */
  public void reconcile() {
    Ledger mirror = inspector().ledger();
    String epoch = store.database().read(sql -> sql.dialect().epoch(sql));
    Witnesses.differences(
        mirror,
        store,
        (theirs, ours) -> {
          confrontIfAhead(theirs, ours);
          changed(theirs.streamId());
        });
    store.database().change(sql -> StoreTable.setCompared(sql, epoch));
    Witnesses.differences(store, mirror, (ours, theirs) -> changed(ours.streamId()));
  }

  public StoreHealth.@Nullable MirrorLag lag() {
    long now = System.nanoTime();
    long oldest =
        Stream.concat(dirty.values().stream(), copying.values().stream())
            .mapToLong(since -> now - since)
            .max()
            .orElse(0);
    return isConfigured()
        ? new StoreHealth.MirrorLag(
            reachable, dirty.size() + copying.size(), Duration.ofNanos(Math.max(0, oldest)))
        : null;
  }

  /** Copies every stream that has changed, or notes that the mirror is unreachable. */
  public void copyChanged() {
    tracking(
        () -> {
          if (!reachable) {
            inspector().ledger().database().read(StoreTable::scrub);
            LOG.info("The mirror is back");
            reachable = true;
          }
          List<String> ids = dirty.keySet().stream().sorted().toList();
          for (int i = 0; i < ids.size(); i += STREAMS_PER_COMMIT) {
            copyTogether(ids.subList(i, Math.min(ids.size(), i + STREAMS_PER_COMMIT)));
          }
        });
  }

  /** The work uses both databases, so its failure alone does not say which is away. */
  private void tracking(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      if (headsWithinTimeout(List.of(), PROBE_TIMEOUT_MILLIS) != null) {
        LOG.debug("The mirror waits for the store: {}", e.getMessage());
      }
    }
  }

  private void unreachable(String cause) {
    if (reachable) {
      LOG.warn("The mirror is falling behind: {}", cause);
    }
    reachable = false;
  }

  private void copyTogether(List<String> ids) {
    ids.forEach(id -> copying.put(id, dirty.getOrDefault(id, System.nanoTime())));
    ids.forEach(dirty::remove);
    try {
      if (!tryCopy(ids) && ids.size() > 1) {
        ids.forEach(id -> tryCopy(List.of(id)));
      }
    } catch (RuntimeException e) {
      ids.forEach(id -> dirty.merge(id, copying.getOrDefault(id, System.nanoTime()), Math::min));
      throw e;
    } finally {
      ids.forEach(copying::remove);
    }
  }

  /**
   * False if one of the streams could not be copied. If it was alone, its trouble is then reported.
   */
  private boolean tryCopy(List<String> ids) {
    Ledger mirror = inspector().ledger();
    try {
      mirror
          .database()
          .change(
              to -> {
                List<Head> theirs =
                    ids.stream().map(id -> HeadTable.lock(to, id).orElse(Head.unborn(id))).toList();
                if (theirs.stream()
                    .anyMatch(head -> head.seal() != null && !mirror.verifies(head))) {
                  throw new ChainWalk.Mismatch();
                }
                store
                    .database()
                    .readFrozen(
                        from -> {
                          theirs.forEach(head -> new StreamCopy(from, to, mirror).copy(head));
                          return true;
                        });
              });
      return true;
    } catch (ChainWalk.Mismatch | StreamCopy.Contradiction | RefusedStatementException e) {
      if (ids.size() == 1) {
        reportBothSides(ids.get(0), e instanceof RefusedStatementException);
      }
      return false;
    }
  }

  private void reportBothSides(String streamId, boolean mayBeChance) {
    inspector()
        .ledger()
        .intactHead(streamId)
        .ifPresentOrElse(primary::confront, () -> primary.report(streamId, null));
    if (inspector().report(streamId, null).isEmpty() && mayBeChance) {
      // Another node was copying the same stream.
      changed(streamId);
    }
  }

  @Override
  public void close() {
    Batcher<Confirmation> batcher = confirmations;
    if (batcher != null) {
      batcher.close();
    }
    prober.shutdown();
    if (isConfigured() && store.database().isWritable() && reachable) {
      copier.execute(this::copyChanged);
    }
    Threads.drain(copier, CLOSE_TIMEOUT);
    readers.shutdown();
    Inspector open = copy;
    if (open != null) {
      open.ledger().close();
    }
  }
}
