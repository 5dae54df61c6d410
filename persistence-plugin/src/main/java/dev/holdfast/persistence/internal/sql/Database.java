package dev.holdfast.persistence.internal.sql;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.concurrent.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lends connections for one piece of work at a time. */
public final class Database implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Database.class);
  private static final long CONNECTION_TIMEOUT_MILLIS = 2_000;

  private final DataSource source;
  private final @Nullable HikariDataSource ownPool;
  private final Dialect dialect;
  private final Access access;
  private final Structure structure;

  /** Whether a connection keeps the settings that our pool gave it. */
  private final boolean ownSessions;

  private Database(
      DataSource source,
      @Nullable HikariDataSource ownPool,
      boolean ownSessions,
      Dialect dialect,
      Access access) {
    this.ownSessions = ownSessions;
    this.source = source;
    this.ownPool = ownPool;
    this.dialect = dialect;
    this.access = access;
    this.structure = dialect.structure(this);
  }

  public static Database open(StoreLocation location, int poolSize, Access access) {
    DataSource borrowed = location.dataSource();
    if (borrowed != null) {
      return new Database(borrowed, null, false, dialectOf(urlOf(borrowed), location), access);
    }
    Dialect dialect = dialectOf(location.url(), location);
    HikariConfig config = new HikariConfig();

    if (!location.user().isEmpty()) {
      config.setUsername(location.user());
    }
    if (!location.password().isEmpty()) {
      config.setPassword(location.password());
    }
    boolean ownSessions = dialect.configure(config, access);
    config.setMaximumPoolSize(poolSize);
    config.setMinimumIdle(1);
    config.setConnectionTimeout(CONNECTION_TIMEOUT_MILLIS);
    config.setValidationTimeout(CONNECTION_TIMEOUT_MILLIS / 2);
    config.setThreadFactory(Threads.named("holdfast-pool"));
    try {
      HikariDataSource pool = new HikariDataSource(config);
      return new Database(pool, pool, ownSessions, dialect, access);
    } catch (HikariPool.PoolInitializationException e) {
      throw e.getCause() instanceof SQLException cause ? dialect.failure(cause) : e;
    } catch (RuntimeException e) {
      throw badUrl(location);
    }
  }

  /** The driver's own message would quote the URL, password and all. */
  static StoreSetupException badUrl(StoreLocation location) {
    return new StoreSetupException("The driver does not accept the URL of " + location);
  }

  static Dialect dialectOf(String url, StoreLocation location) {
    if (url.startsWith("jdbc:h2:")) {
      return new H2Dialect(location);
    }
    if (url.startsWith("jdbc:postgresql:")) {
      return new PostgresDialect(location);
    }
    throw new StoreSetupException(
        "A store is H2 (jdbc:h2:...) or PostgreSQL (jdbc:postgresql:...), not " + location);
  }

  private static String urlOf(DataSource source) {
    try (Connection connection = source.getConnection()) {
      return connection.getMetaData().getURL();
    } catch (SQLException e) {
      throw new StoreUnavailableException(
          "The application's DataSource is unavailable: " + Dialect.firstLine(e), e);
    }
  }

  public Dialect dialect() {
    return dialect;
  }

  public Structure structure() {
    return structure;
  }

  /** Set by whatever meets a page, a row or an index that cannot be trusted. */
  public AtomicBoolean suspect() {
    return dialect.suspect;
  }

  public void checkSuitable() {
    read(sql -> {
      dialect.checkSuitable(sql, access);
      return true;
    });
  }

  public boolean isWritable() {
    return access != Access.READ;
  }

  /** Whether it is a server, reached through our own pool. */
  public boolean hasOwnServerPool() {
    return dialect.isServer() && ownPool != null;
  }

  /** Reads, each statement seeing what is committed when it starts. */
  public <T> T read(Function<Sql, T> work) {
    if (dialect.isUnsynced()) {
      // What is read may be acknowledged next.
      change(sql -> {});
    }
    return borrow(!ownSessions, true, (sql, connection) -> work.apply(prepared(sql, false)));
  }

  /** For a long read on a server, which must not keep old row versions alive as one view would. */
  <T> T readInSteps(Function<Sql, T> work) {
    return borrow(
        true,
        true,
        (sql, connection) -> {
          dialect.prepareShared(sql, true);
          sql.allowLongStatements();
          return work.apply(sql);
        });
  }

  /** Reads all tables as of one moment. */
  public <T> T readFrozen(Function<Sql, T> work) {
    return borrow(
        true,
        true,
        (sql, connection) -> {
          int isolation = dialect.isServer() ? -1 : connection.getTransactionIsolation();
          dialect.freeze(sql, connection);
          try {
            return work.apply(prepared(sql, true));
          } finally {
            if (isolation >= 0) {
              connection.setTransactionIsolation(isolation);
            }
          }
        });
  }

  /** One transaction, on disk when this returns. */
  public <T> T write(Function<Sql, T> work) {
    return borrow(
        true,
        false,
        (sql, connection) ->
            dialect.durably(
                sql,
                connection,
                () -> {
                  T result = work.apply(prepared(sql, false));
                  try {
                    connection.commit();
                  } catch (SQLException e) {
                    throw dialect.failure(e);
                  }
                  return result;
                }));
  }

  /** As {@link #write}, for work with no result. */
  public void change(Consumer<Sql> work) {
    write(sql -> {
      work.accept(sql);
      return true;
    });
  }

  /**
   * As {@link #write}, for work that is one statement on a server: it needs no second round trip.
   */
  public <T> T writeAtOnce(Function<Sql, T> work) {
    return dialect.isServer() && ownSessions
        ? borrow(false, false, (sql, connection) -> work.apply(sql))
        : write(work);
  }

  /** Checks that no commit was lost while the database was closed. Needs the current schema. */
  public void opened() {
    read(sql -> {
      dialect.opened(sql, access);
      return true;
    });
  }

  private Sql prepared(Sql sql, boolean frozen) {
    if (!ownSessions) {
      dialect.prepareShared(sql, frozen);
    }
    return sql;
  }

  private <T> T borrow(boolean transaction, boolean reading, Work<T> work) {
    try (Connection connection = source.getConnection()) {
      boolean autoCommit = connection.getAutoCommit();
      connection.setAutoCommit(!transaction);
      try {
        return work.run(new Sql(connection, dialect, reading), connection);
      } catch (VirtualMachineError e) {
        // The driver may have stopped in the middle of a message.
        if (hasOwnServerPool()) {
          connection.abort(Runnable::run);
        }
        throw e;
      } finally {
        release(connection, transaction, autoCommit);
      }
    } catch (SQLException e) {
      throw evicting(dialect.failure(e));
    } catch (StoreException e) {
      throw evicting(e);
    }
  }

  private static void release(Connection connection, boolean transaction, boolean autoCommit) {
    try {
      if (transaction) {
        connection.rollback();
      }
      connection.setAutoCommit(autoCommit);
    } catch (SQLException e) {
      // The work has its own outcome; a connection that broke meanwhile must not replace it.
      LOG.debug("Could not reset a connection", e);
    }
  }

  /** When one connection has lost its database, so have the others. */
  private StoreException evicting(StoreException e) {
    if (e instanceof StoreUnavailableException
        && ownPool != null
        && !ownPool.isClosed()
        && !(e.getCause() instanceof java.sql.SQLTransientConnectionException)) {
      ownPool.getHikariPoolMXBean().softEvictConnections();
    }
    return e;
  }

  /** Closes without tidying the file, for a database that turned out not to be usable. */
  public void abandon() {
    if (ownPool != null) {
      ownPool.close();
    }
  }

  @Override
  public void close() {
    if (ownPool != null) {
      // Or the pool would open an embedded database again just as it is shut down.
      ownPool.getHikariConfigMXBean().setMinimumIdle(0);
    }
    if (!dialect.isServer()) {
      try (Connection connection = source.getConnection()) {
        dialect.closing(new Sql(connection, dialect, false), connection, access);
        if (ownPool != null) {
          ownPool.evictConnection(connection);
        }
      } catch (SQLException | RuntimeException e) {
        LOG.debug("The database did not close cleanly; all that was acknowledged is on disk", e);
      }
    }
    abandon();
  }

  private interface Work<T> {
    T run(Sql sql, Connection connection) throws SQLException;
  }
}
