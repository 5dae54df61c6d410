package dev.holdfast.persistence.internal.mirror;

import dev.holdfast.persistence.StoreHealth;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.chain.ChainWalk;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.repair.Source;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The optional second database. Each node copies the streams that it changes, a moment later.
 * Nothing waits for a mirror that is slow or away; the lag says how much it would not cover.
 */
public final class Mirror implements AutoCloseable {
  private static final int STREAMS_PER_COMMIT = 64;
  private static final long COPY_INTERVAL_MILLIS = 100;
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

  private final StoreSettings settings;
  private final Inspector primary;
  private final Ledger store;

  /** When each stream first changed since it was last copied. */
  private final Map<String, Long> dirty = new ConcurrentHashMap<>();

  private final Map<String, Long> copying = new ConcurrentHashMap<>();
  private final ScheduledExecutorService copier =
      Executors.newSingleThreadScheduledExecutor(Threads.named("holdfast-mirror"));
  private final MirrorConnection connection;
  private final MirrorComparison comparison;

  public Mirror(StoreSettings settings, Inspector primary) {
    this.settings = settings;
    this.primary = primary;
    this.store = primary.ledger();
    this.connection = new MirrorConnection(settings, primary);
    this.comparison = new MirrorComparison(connection, primary, this::changed);
  }

  public boolean isConfigured() {
    return settings.mirror() != null;
  }

  public List<Source> asSource() {
    return isConfigured() ? List.of(new Source("mirror", this::reachableLedger)) : List.of();
  }

  /** While the copier watches for the mirror's return, no repair needs to wait for a timeout. */
  private Ledger reachableLedger() {
    if (comparison.isStarted() && !connection.isReachable()) {
      throw new StoreUnavailableException("The mirror is unreachable");
    }
    return inspector().ledger();
  }

  /** Starts copying in the background. */
  public void start() {
    if (isConfigured()) {
      comparison.start();
      var _ =
          copier.scheduleWithFixedDelay(
              this::copyChanged, 0, COPY_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  /** The mirror's own inspector, which opens it if need be. */
  public Inspector inspector() {
    return connection.inspector();
  }

  public MirrorComparison comparison() {
    return comparison;
  }

  public void changed(String streamId) {
    if (isConfigured()) {
      dirty.putIfAbsent(streamId, System.nanoTime());
    }
  }

  /** Copies one stream before returning, if the mirror is there to take it. */
  public void copyNow(String streamId) {
    changed(streamId);
    if (isConfigured() && connection.isReachable()) {
      connection.tracking(() -> copyTogether(List.of(streamId)));
    }
  }

  /** Drops the mirror's history of a stream, as an operator accepts another. */
  public void forget(String streamId) {
    if (isConfigured()) {
      inspector()
          .ledger()
          .database()
          .change(sql -> {
            QuarantineTable.delete(sql, streamId);
            HeadTable.delete(sql, streamId);
            EventTable.delete(sql, EventTable.all(streamId));
            SnapshotTable.deleteAll(sql, streamId);
          });
    }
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
            connection.isReachable(),
            dirty.size() + copying.size(),
            Duration.ofNanos(Math.max(0, oldest)))
        : null;
  }

  /** Copies every stream that has changed, or notes that the mirror is unreachable. */
  public void copyChanged() {
    connection.tracking(() -> {
      connection.checkReturned();
      List<String> ids = dirty.keySet().stream().sorted().toList();
      for (int i = 0; i < ids.size(); i += STREAMS_PER_COMMIT) {
        copyTogether(ids.subList(i, Math.min(ids.size(), i + STREAMS_PER_COMMIT)));
      }
    });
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
          .change(to -> {
            List<Head> theirs =
                ids.stream().map(id -> HeadTable.lock(to, id).orElse(Head.unborn(id))).toList();
            if (theirs.stream().anyMatch(head -> head.seal() != null && !mirror.verifies(head))) {
              throw new ChainWalk.Mismatch();
            }
            store
                .database()
                .readFrozen(from -> {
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
    comparison.close();
    if (isConfigured() && store.database().isWritable() && connection.isReachable()) {
      copier.execute(this::copyChanged);
    }
    Threads.drain(copier, CLOSE_TIMEOUT);
    connection.close();
  }
}
