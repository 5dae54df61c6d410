package dev.holdfast.persistence.internal.mirror;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.Observer;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The mirror's database, opened at its first use, and whether it answers. */
final class MirrorConnection implements AutoCloseable {
  static final long PROBE_TIMEOUT_MILLIS = 3_000;
  private static final long OPEN_TIMEOUT_MILLIS = 10_000;
  private static final Logger LOG = LoggerFactory.getLogger(Mirror.class);

  private final StoreSettings settings;
  private final Inspector primary;
  private final Ledger store;
  private final ExecutorService readers =
      Executors.newCachedThreadPool(Threads.named("holdfast-mirror-read"));
  private volatile @Nullable Inspector copy;
  private volatile boolean reachable = true;

  MirrorConnection(StoreSettings settings, Inspector primary) {
    this.settings = settings;
    this.primary = primary;
    this.store = primary.ledger();
  }

  /** The mirror's own inspector, which opens it if need be. */
  Inspector inspector() {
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

  boolean isReachable() {
    return reachable;
  }

  /** Throws if a mirror that was away still is. */
  void checkReturned() {
    if (!reachable) {
      inspector().ledger().database().read(StoreTable::scrub);
      LOG.info("The mirror is back");
      reachable = true;
    }
  }

  /** Null if the mirror does not answer. */
  @Nullable Map<String, HeadTable.Entry> headsWithinTimeout(List<String> ids, long millis) {
    // The first use may have to create the mirror's tables.
    long timeout = copy == null ? OPEN_TIMEOUT_MILLIS : millis;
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

  /** The work uses both databases, so its failure alone does not say which is away. */
  void tracking(Runnable work) {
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

  @Override
  public void close() {
    readers.shutdown();
    Inspector open = copy;
    if (open != null) {
      open.ledger().close();
    }
  }
}
