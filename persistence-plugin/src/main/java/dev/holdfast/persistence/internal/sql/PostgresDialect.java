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
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Supplier;
import org.postgresql.Driver;
import org.postgresql.PGConnection;

/** PostgreSQL. */
final class PostgresDialect extends Dialect {
  /**
   * The timeouts free the locks of a node that froze inside a transaction. The planner settings
   * keep a plan that was cached for a small table from scanning it once it is large. A server that
   * commits asynchronously would lose acknowledged writes.
   */
  private static final String SETTINGS =
      """
      SELECT set_config('idle_in_transaction_session_timeout', '5s', %1$b),
        set_config('lock_timeout', '1s', %1$b),
        set_config('plan_cache_mode', 'force_generic_plan', %1$b),
        set_config('enable_seqscan', 'off', %1$b),
        set_config('enable_bitmapscan', 'off', %1$b),
        set_config('enable_hashjoin', 'off', %1$b),
        set_config('enable_mergejoin', 'off', %1$b),
        set_config('jit', 'off', %1$b),
        set_config('synchronous_commit', REPLACE(current_setting('synchronous_commit'), 'off', 'on'), %1$b)
      """;

  private static final String LOCAL_SETTINGS = SETTINGS.formatted(true) + "; ";

  /** A frozen reader holds no row locks, and may spend long on a search between two statements. */
  private static final String TIME_LIMIT =
      "SET LOCAL idle_in_transaction_session_timeout = '5min'; SET LOCAL lock_timeout = '30s'; ";

  PostgresDialect(StoreLocation location) {
    super(location);
  }

  @Override
  public String name() {
    return "postgresql";
  }

  @Override
  public boolean isServer() {
    return true;
  }

  @Override
  public long lastOrdering(Sql sql) {
    return sql.first(
            "SELECT pg_sequence_last_value(pg_get_serial_sequence('@event_journal', 'ordering'))",
            row -> row.getLong(1))
        .orElseThrow();
  }

  @Override
  public void setLastOrdering(Sql sql, long last) {
    sql.update("SELECT setval(pg_get_serial_sequence('@event_journal', 'ordering'), ?)", last);
  }

  @Override
  public void lockForMigration(Sql sql) {
    sql.update("SET LOCAL lock_timeout = '30s'");
    sql.update("SELECT pg_advisory_xact_lock(hashtext('holdfast'))");
  }

  @Override
  public String epoch(Sql sql) {
    // A dump that is restored into a running server makes new tables.
    return sql.first(
            "SELECT EXTRACT(EPOCH FROM pg_postmaster_start_time()) || ' ' || '@holdfast_head'::regclass::oid",
            row -> row.getString(1))
        .orElseThrow();
  }

  @Override
  public void checkWritable(Sql sql) {
    if (sql.first("SHOW transaction_read_only", row -> row.getString(1).equals("on"))
        .orElseThrow()) {
      throw new StoreUnavailableException(
          "The store at " + location + " is unavailable: its server takes no writes");
    }
  }

  @Override
  public Optional<String> note(Sql sql, Table table) {
    return sql.first(
        "SELECT description FROM pg_description WHERE objoid = to_regclass('@"
            + table.sqlName()
            + "') AND classoid = 'pg_class'::regclass AND objsubid = 0",
        row -> row.getString(1));
  }

  @Override
  public void setNote(Sql sql, Table table, String text) {
    sql.update(Sql.SAVEPOINT);
    sql.attempt("COMMENT ON TABLE @" + table.sqlName() + " IS '" + text + "'", Sql.NOT_ALLOWED);
  }

  @Override
  public Set<String> journalWriters(Sql sql) {
    return Set.copyOf(
        sql.list(
            "SELECT virtualtransaction FROM pg_locks WHERE relation = '@event_journal'::regclass AND mode = 'RowExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
            row -> row.getString(1)));
  }

  @Override
  Structure structure(Database database) {
    return new PostgresStructure(database);
  }

  @Override
  boolean configure(HikariConfig pool, Access access) {
    pool.setJdbcUrl(location.url());
    pool.setDriverClassName("org.postgresql.Driver");
    pool.addDataSourceProperty("ApplicationName", "holdfast");
    pool.addDataSourceProperty("connectTimeout", "5");
    pool.addDataSourceProperty("socketTimeout", "60");
    pool.addDataSourceProperty("logServerErrorDetail", "false");
    pool.addDataSourceProperty(
        "targetServerType", access == Access.READ ? "preferPrimary" : "primary");
    pool.addDataSourceProperty("hostRecheckSeconds", "1");
    pool.addDataSourceProperty("prepareThreshold", "0");
    if (isBehindPooler(pool)) {
      return false;
    }
    pool.addDataSourceProperty("prepareThreshold", "1");
    pool.setConnectionInitSql(
        SETTINGS.formatted(false)
            + (access == Access.READ
                ? ", set_config('default_transaction_read_only', 'on', false)"
                : ""));
    return true;
  }

  /** A pooler gives its clients a process id of its own making. */
  private boolean isBehindPooler(HikariConfig pool) {
    Properties properties = new Properties();
    properties.putAll(pool.getDataSourceProperties());
    Optional.ofNullable(pool.getUsername()).ifPresent(user -> properties.put("user", user));
    Optional.ofNullable(pool.getPassword())
        .ifPresent(password -> properties.put("password", password));
    if (Driver.parseURL(location.url(), properties) == null) {
      throw Database.badUrl(location);
    }
    try (Connection connection = new Driver().connect(location.url(), properties)) {
      return new Sql(connection, this, false)
              .first("SELECT pg_backend_pid()", row -> row.getInt(1))
              .orElseThrow()
          != connection.unwrap(PGConnection.class).getBackendPID();
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  @Override
  void checkSuitable(Sql sql, Access access) {
    String encoding = sql.first("SHOW server_encoding", row -> row.getString(1)).orElseThrow();
    if (access != Access.READ && !encoding.equals("UTF8") && !encoding.equals("SQL_ASCII")) {
      throw new StoreSetupException(
          "The database at "
              + location
              + " has the encoding "
              + encoding
              + ", which cannot hold every name. Create one with ENCODING 'UTF8', and move any store there with pg_dump.");
    }
  }

  @Override
  void prepareShared(Sql sql, boolean frozen) {
    sql.update(LOCAL_SETTINGS + (frozen ? TIME_LIMIT : "") + Sql.SAVEPOINT);
  }

  @Override
  void freeze(Sql sql, Connection connection) {
    // The tables are locked before the view is taken, since one that is rewritten after it looks
    // empty.
    sql.update(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; "
            + TIME_LIMIT
            + "LOCK TABLE @event_journal, @event_tag, @snapshot, @holdfast_head, @holdfast_quarantine IN ACCESS SHARE MODE; "
            + Sql.SAVEPOINT);
  }

  @Override
  <T> T durably(Sql sql, Connection connection, Supplier<T> commit) {
    return commit.get();
  }

  @Override
  String quoteNames(String text) {
    return text;
  }

  @Override
  StoreException failure(SQLException e) {
    String state = e.getSQLState() == null ? "08" : e.getSQLState();
    if (state.equals("57P02") || firstLine(e).contains("in recovery mode")) {
      // A server process has crashed, as one does that follows a damaged length.
      suspect.set(true);
    }
    return switch (state) {
      case "23505" -> refused(Reason.DUPLICATE_KEY, e);
      case "55P03", "40P01", "40001" -> refused(Reason.CONTENDED, e);
      case "42P01", "3F000" -> refused(Reason.MISSING_TABLE, e);
      case "XX000", "XX001", "XX002", "58P01", Sql.OUT_OF_MEMORY -> unreadable(e);
      default ->
          state.equals("58030") && firstLine(e).matches(".*could not (read block|access status).*")
              ? unreadable(e)
              : state.matches("(08|25|28|3D|53|57|58).*")
                  ? unavailable(
                      firstLine(e.getCause() instanceof SQLException cause ? cause : e), e)
                  : refused(Reason.OTHER, e);
    };
  }

  private StoreException unreadable(SQLException e) {
    if ("58030".equals(e.getSQLState())) {
      deviceErrors.incrementAndGet();
    }
    suspect.set(true);
    return refused(Reason.UNREADABLE, e);
  }
}
