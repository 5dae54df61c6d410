package dev.holdfast.persistence.internal.sql;

import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StoreUnavailableException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.h2.engine.SessionLocal;
import org.h2.jdbc.JdbcConnection;
import org.h2.mvstore.MVStore;
import org.jspecify.annotations.Nullable;

/** Keeps an H2 file durable and small. Callers take turns. */
final class H2File {
  private static final int COMMITS_PER_COMPACTION = 16;
  private static final int TARGET_FILL_PERCENT = 60;
  private static final int COMPACTION_BYTES = 2 << 20;
  private static final int CLOSED_FILL_PERCENT = 75;
  private static final long SMALL_FILE_BYTES = 4 << 20;

  private final StoreLocation location;
  private final H2Header header = new H2Header();
  private @Nullable H2Witness witness;
  private long commits;
  private volatile Map.@Nullable Entry<org.h2.engine.Database, MVStore> written;

  /** A commit may be visible, although it is not on disk. */
  private volatile boolean unsynced;

  H2File(StoreLocation location) {
    this.location = location;
  }

  <T> T durably(Sql sql, Connection connection, Supplier<T> commit) throws SQLException {
    MVStore store = storeOf(connection);
    if (!store.isClosed()) {
      written = Map.entry(databaseOf(connection), store);
    }
    if (store.getAutoCommitDelay() != 0 || store.getRetentionTime() != 0) {
      // H2 waits 45 s before reusing space, in case a write is not on disk yet. The pin below
      // gives that guarantee exactly, so the wait and the background writer can go.
      store.setAutoCommitDelay(0);
      store.setRetentionTime(0);
    }
    if (++commits % COMMITS_PER_COMPACTION == 0) {
      synced(sql, store, () -> store.compact(TARGET_FILL_PERCENT, COMPACTION_BYTES));
    }
    H2Witness current = witness;
    if (current == null) {
      return synced(sql, store, commit);
    }
    current.count(sql);
    T result = synced(sql, store, commit);
    current.note();
    return result;
  }

  /**
   * Pins the version that is on disk, so that none of its space is reused before the next one is.
   */
  private <T> T synced(Sql sql, MVStore store, Supplier<T> work) {
    if (store.isClosed()) {
      // Pinning a store that an I/O error has closed would spin for ever.
      throw new StoreUnavailableException(
          "The store at " + location + " is unavailable: H2 has closed its file");
    }
    MVStore.TxCounter pin = store.registerVersionUsage();
    try {
      T result = work.get();
      boolean synced = false;
      try {
        store.commit();
        header.update(store);
        sql.update("CHECKPOINT SYNC");
        synced = true;
      } finally {
        unsynced = !synced;
      }
      return result;
    } catch (org.h2.mvstore.MVStoreException e) {
      throw new StoreUnavailableException(
          "The store at "
              + location
              + " is unavailable: "
              + Dialect.firstLine(H2Dialect.rootCause(e)),
          e);
    } finally {
      clearIfClosed();
      if (!store.isClosed()) {
        store.deregisterVersionUsage(pin);
      }
    }
  }

  /** Safe from any thread, after any failure. */
  synchronized void clearIfClosed() {
    Map.Entry<org.h2.engine.Database, MVStore> last = written;
    if (last != null && last.getValue().isClosed()) {
      written = null;
      H2FailureCleanup.clear(last.getKey(), last.getValue());
    }
  }

  boolean isUnsynced() {
    return unsynced;
  }

  void checkWitness(Sql sql, Access access) {
    Optional<String> path =
        sql.list("SELECT COALESCE(DATABASE_PATH(), '')", row -> row.getString(1)).stream()
            .filter(p -> !p.isEmpty())
            .findFirst();
    if (path.isPresent() && witness == null) {
      witness = H2Witness.check(H2Witness.beside(path.get(), location), sql, access).orElse(null);
    }
  }

  void close(Sql sql, Connection connection, Access access) throws SQLException {
    if (witness != null) {
      witness.close();
    }
    if (location.dataSource() == null && access != Access.READ) {
      // Only a new file is sure to be free of what was erased.
      boolean erased =
          sql.update("UPDATE @holdfast_store SET holds_erased = FALSE WHERE holds_erased") > 0;
      sql.update(erased || isBloated(storeOf(connection)) ? "SHUTDOWN COMPACT" : "SHUTDOWN");
    }
  }

  private static boolean isBloated(MVStore store) {
    return store.getFileStore() != null
        && store.getFileStore().size() > SMALL_FILE_BYTES
        && store.getFillRate() * store.getFileStore().getChunksFillRate() / 100
            < CLOSED_FILL_PERCENT;
  }

  private static MVStore storeOf(Connection connection) throws SQLException {
    return databaseOf(connection).getStore().getMvStore();
  }

  private static org.h2.engine.Database databaseOf(Connection connection) throws SQLException {
    if (connection.unwrap(JdbcConnection.class).getSession() instanceof SessionLocal session) {
      return session.getDatabase();
    }
    throw new StoreSetupException(
        "An H2 store must be embedded in this process. Use PostgreSQL to share a store.");
  }
}
