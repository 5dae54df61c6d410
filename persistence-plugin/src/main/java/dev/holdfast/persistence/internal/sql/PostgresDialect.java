package dev.holdfast.persistence.internal.sql;

import com.zaxxer.hikari.HikariConfig;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.internal.sql.RefusedStatementException.Reason;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Supplier;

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

  private static final String LOCAL_SETTINGS = SETTINGS.formatted(true);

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
  void configure(HikariConfig pool, Access access) {
    pool.setJdbcUrl(location.url());
    pool.setDriverClassName("org.postgresql.Driver");
    pool.setConnectionInitSql(
        SETTINGS.formatted(false)
            + (access == Access.READ
                ? ", set_config('default_transaction_read_only', 'on', false)"
                : ""));
    pool.addDataSourceProperty("ApplicationName", "holdfast");
    pool.addDataSourceProperty("prepareThreshold", "1");
    pool.addDataSourceProperty("connectTimeout", "5");
    pool.addDataSourceProperty("socketTimeout", "60");
    pool.addDataSourceProperty("logServerErrorDetail", "false");
  }

  @Override
  void prepareBorrowed(Sql sql) {
    sql.update(LOCAL_SETTINGS);
  }

  @Override
  void freeze(Sql sql, Connection connection) {
    // A reader holds no row locks, and may spend long on a search between two statements.
    sql.update(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL idle_in_transaction_session_timeout = '5min'");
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
    return switch (state) {
      case "23505" -> refused(Reason.DUPLICATE_KEY, e);
      case "55P03", "40P01", "40001" -> refused(Reason.CONTENDED, e);
      case "42P01", "3F000" -> refused(Reason.MISSING_TABLE, e);
      default ->
          state.matches("(08|25|28|3D|53|57|58|XX).*")
              ? unavailable(firstLine(e.getCause() instanceof SQLException cause ? cause : e), e)
              : refused(Reason.OTHER, e);
    };
  }
}
