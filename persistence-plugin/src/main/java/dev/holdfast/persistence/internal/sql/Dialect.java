package dev.holdfast.persistence.internal.sql;

import com.zaxxer.hikari.HikariConfig;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StoreUnavailableException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** What differs between the databases. */
public abstract sealed class Dialect permits H2Dialect, PostgresDialect {
  private static final Pattern TABLE = Pattern.compile("@(?=.)");

  private final Map<String, String> translations = new ConcurrentHashMap<>();
  final StoreLocation location;
  final ReadAround readAround = new ReadAround();
  final AtomicBoolean suspect = new AtomicBoolean();
  final AtomicLong deviceErrors = new AtomicLong();

  Dialect(StoreLocation location) {
    if (!location.schema().matches("([A-Za-z_]\\w*)?")) {
      throw new StoreSetupException(
          "A schema name takes letters, digits and underscores: " + location.schema());
    }
    this.location = location;
  }

  /** The folder of this database's migration scripts. */
  public abstract String name();

  /**
   * Whether it is a server: shared between nodes, a round trip away, and able to write in parallel.
   */
  public abstract boolean isServer();

  /** The last {@code ordering} that was handed out. */
  public abstract long lastOrdering(Sql sql);

  /** Makes the next {@code ordering} follow {@code last}. */
  public abstract void setLastOrdering(Sql sql, long last);

  /** Keeps other processes from migrating until this transaction ends. */
  public abstract void lockForMigration(Sql sql);

  /** Names this run of the database. It changes whenever the data may have gone back in time. */
  public abstract String epoch(Sql sql);

  /** Throws if the database would refuse a write, as a standby does. */
  public void checkWritable(Sql sql) {}

  /** What is noted about a table outside its own pages, where the database has such a place. */
  public Optional<String> note(Sql sql, Table table) {
    return Optional.empty();
  }

  /** {@code text} has only letters and digits. Does nothing unless the user owns the table. */
  public void setNote(Sql sql, Table table, String text) {}

  /** Hears that this transaction erases a stream. */
  public void erasing(Sql sql) {}

  /** The transactions that are now writing events, where several can at once. */
  public Set<String> journalWriters(Sql sql) {
    return Set.of();
  }

  abstract Structure structure(Database database);

  /**
   * False if the pool's connections share their sessions with other clients, and so keep no
   * settings.
   */
  abstract boolean configure(HikariConfig pool, Access access);

  /** Refuses a database in which a store would not be safe. */
  abstract void checkSuitable(Sql sql, Access access);

  /** Starts a transaction in a session that lacks our settings. */
  abstract void prepareShared(Sql sql, boolean frozen);

  /** Whether a read could see a commit that is not on disk. */
  boolean isUnsynced() {
    return false;
  }

  /** Makes the rest of this transaction read from one snapshot of all tables. */
  abstract void freeze(Sql sql, Connection connection) throws SQLException;

  /** Runs {@code commit}, which writes and commits, so that its changes are on disk on return. */
  abstract <T> T durably(Sql sql, Connection connection, Supplier<T> commit) throws SQLException;

  /** Called once the schema is current, to refuse a database that has lost commits. */
  void opened(Sql sql, Access access) {}

  void closing(Sql sql, Connection connection, Access access) throws SQLException {}

  abstract String quoteNames(String text);

  abstract StoreException failure(SQLException e);

  /**
   * A table's name is written {@code @name}, so that it can be given the schema; a final {@code @}
   * is the schema itself.
   */
  final String translate(String text) {
    return translations.computeIfAbsent(text, this::resolve);
  }

  /** As {@link #translate}, for a statement that is not worth remembering. */
  final String resolve(String text) {
    String schema = schema().isEmpty() ? "" : '"' + schema() + '"';
    return TABLE
        .matcher(quoteNames(text))
        .replaceAll(schema.isEmpty() ? "" : schema + ".")
        .replace("@", schema);
  }

  public final String schema() {
    return location.schema();
  }

  final StoreUnavailableException unavailable(String cause, SQLException e) {
    return new StoreUnavailableException(
        "The store at " + location + " is unavailable: " + cause, e);
  }

  /** Leaves out the driver's exception, whose text can quote the values of a row. */
  static RefusedStatementException refused(
      RefusedStatementException.Reason reason, SQLException e) {
    String state = String.valueOf(e.getSQLState());
    boolean quotesValues = state.startsWith("22") || state.startsWith("23");
    return new RefusedStatementException(
        reason,
        "The database refused a statement (SQLSTATE "
            + state
            + ")"
            + (quotesValues ? "" : ": " + firstLine(e)));
  }

  static String firstLine(Throwable e) {
    return Objects.requireNonNullElse(e.getMessage(), e.toString()).lines().findFirst().orElse("");
  }
}
