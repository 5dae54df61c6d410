package dev.holdfast.persistence.internal.sql;

import com.zaxxer.hikari.HikariConfig;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.sql.RefusedStatementException.Reason;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.h2.api.ErrorCode;
import org.h2.message.DbException;
import org.h2.mvstore.DataUtils;
import org.h2.mvstore.MVStoreException;

/** Embedded H2. */
final class H2Dialect extends Dialect {
  /** Durability rests on how this version writes its file. */
  private static final String VERSION = "2.5.252";

  private static final Pattern NAME = Pattern.compile("(@?)\\b([a-z]\\w*)");
  private static final String OPTIONS =
      ";DB_CLOSE_ON_EXIT=FALSE;TRACE_LEVEL_FILE=0;QUERY_CACHE_SIZE=64;MAX_COMPACT_TIME=0";

  private static final Set<Integer> DAMAGED_FILE =
      Set.of(
          ErrorCode.FILE_CORRUPTED_1,
          ErrorCode.FILE_VERSION_ERROR_1,
          ErrorCode.ROW_NOT_FOUND_IN_PRIMARY_INDEX,
          ErrorCode.ROW_NOT_FOUND_WHEN_DELETING_1);
  private static final Set<Integer> DAMAGED_PAGE =
      Set.of(
          DataUtils.ERROR_FILE_CORRUPT,
          DataUtils.ERROR_CHUNK_NOT_FOUND,
          DataUtils.ERROR_BLOCK_NOT_FOUND);

  private final ReentrantLock writeLock = new ReentrantLock(true);
  private final H2File file;
  private final String opening = UUID.randomUUID().toString();

  H2Dialect(StoreLocation location) {
    super(location);
    if (!org.h2.engine.Constants.VERSION.equals(VERSION)) {
      throw new StoreSetupException(
          "An H2 store needs H2 "
              + VERSION
              + ", and the class path has "
              + org.h2.engine.Constants.VERSION
              + ". Declare com.h2database:h2:"
              + VERSION
              + " in your build; under Spring Boot, set the property h2.version.");
    }
    String url = location.url().toUpperCase(Locale.ROOT);
    if (location.dataSource() == null
        && (url.contains("AUTO_SERVER") || url.matches("JDBC:H2:(TCP|SSL):.*"))) {
      throw new StoreSetupException(
          "An H2 store serves one process, so AUTO_SERVER and server URLs are refused. Use PostgreSQL to share a store.");
    }
    file = new H2File(location);
  }

  @Override
  public String name() {
    return "h2";
  }

  @Override
  public boolean isServer() {
    return false;
  }

  @Override
  public long lastOrdering(Sql sql) {
    return sql.first(
            "SELECT IDENTITY_BASE - 1 FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_SCHEMA = COALESCE(?, CURRENT_SCHEMA) AND TABLE_NAME = ? AND COLUMN_NAME = ?",
            row -> row.getLong(1),
            schema().isEmpty() ? null : schema(),
            "event_journal",
            "ordering")
        .orElseThrow();
  }

  @Override
  public void setLastOrdering(Sql sql, long last) {
    sql.update("ALTER TABLE @event_journal ALTER COLUMN ordering RESTART WITH " + (last + 1));
  }

  @Override
  public void lockForMigration(Sql sql) {
    // The file lock already keeps other processes out.
  }

  @Override
  boolean configure(HikariConfig pool, Access access) {
    String mode =
        switch (access) {
          case READ -> ";IFEXISTS=TRUE;ACCESS_MODE_DATA=r";
          case WRITE -> ";IFEXISTS=TRUE";
          case CREATE -> "";
        };
    pool.setJdbcUrl(location.url() + OPTIONS + mode);
    pool.setDriverClassName("org.h2.Driver");
    // The database closes with its last connection, so none is ever retired.
    pool.setMaxLifetime(0);
    return true;
  }

  @Override
  void prepareShared(Sql sql, boolean frozen) {}

  @Override
  public String epoch(Sql sql) {
    return opening;
  }

  @Override
  public void erasing(Sql sql) {
    sql.update("UPDATE @holdfast_store SET holds_erased = TRUE");
  }

  @Override
  Structure structure(Database database) {
    return new H2Structure(database);
  }

  @Override
  void checkSuitable(Sql sql, Access access) {}

  @Override
  boolean isUnsynced() {
    return file.isUnsynced();
  }

  @Override
  void freeze(Sql sql, Connection connection) throws SQLException {
    connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
  }

  @Override
  <T> T durably(Sql sql, Connection connection, Supplier<T> commit) throws SQLException {
    writeLock.lock();
    try {
      return file.durably(sql, connection, commit);
    } finally {
      writeLock.unlock();
    }
  }

  @Override
  void opened(Sql sql, Access access) {
    file.checkWitness(sql, access);
  }

  @Override
  void closing(Sql sql, Connection connection, Access access) throws SQLException {
    writeLock.lock();
    try {
      file.close(sql, connection, access);
    } finally {
      writeLock.unlock();
    }
  }

  /** The stock plugin's H2 tables have quoted, lower-case names. */
  @Override
  String quoteNames(String text) {
    return NAME.matcher(text).replaceAll("$1\"$2\"");
  }

  @Override
  StoreException failure(SQLException e) {
    file.clearIfClosed();
    if (causes(e).anyMatch(H2Dialect::showsDamage)) {
      // With no cause, since that can quote the values of a row.
      return new StoreUnavailableException(
          "The store at "
              + location
              + " is unavailable: its file is damaged, so run holdfast rebuild");
    }
    return switch (e.getErrorCode()) {
      case ErrorCode.DUPLICATE_KEY_1 -> refused(Reason.DUPLICATE_KEY, e);
      case ErrorCode.LOCK_TIMEOUT_1, ErrorCode.DEADLOCK_1, ErrorCode.CONCURRENT_UPDATE_1 ->
          refused(Reason.CONTENDED, e);
      case ErrorCode.TABLE_OR_VIEW_NOT_FOUND_1,
          ErrorCode.TABLE_OR_VIEW_NOT_FOUND_WITH_CANDIDATES_2,
          ErrorCode.TABLE_OR_VIEW_NOT_FOUND_DATABASE_EMPTY_1,
          ErrorCode.SCHEMA_NOT_FOUND_1 ->
          refused(Reason.MISSING_TABLE, e);

      case ErrorCode.DATABASE_ALREADY_OPEN_1 -> unavailable("another process has it open", e);
      case ErrorCode.DATABASE_NOT_FOUND_WITH_IF_EXISTS_1 ->
          new StoreUnavailableException("There is no store at " + location);
      default ->
          String.valueOf(e.getSQLState()).matches("(22|23|42).*")
              ? refused(Reason.OTHER, e)
              : unavailable(firstLine(rootCause(e)), e);
    };
  }

  /** H2 wraps these in general errors, and a row that an index lacks in a lock's timeout. */
  private static boolean showsDamage(Throwable cause) {
    return switch (cause) {
      case MVStoreException store -> DAMAGED_PAGE.contains(store.getErrorCode());
      case DbException engine -> DAMAGED_FILE.contains(engine.getErrorCode());
      case SQLException jdbc -> DAMAGED_FILE.contains(jdbc.getErrorCode());
      default -> false;
    };
  }

  static Throwable rootCause(Throwable e) {
    return causes(e).toList().getLast();
  }

  private static Stream<Throwable> causes(Throwable e) {
    return Stream.iterate(e, Objects::nonNull, Throwable::getCause);
  }
}
