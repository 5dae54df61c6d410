package dev.holdfast.persistence.internal.sql;

import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.internal.sql.RefusedStatementException.Reason;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One borrowed connection. Statements write keywords in upper case and names in lower case. */
public final class Sql {
  /** Where a transaction on a server goes back to when a statement fails. */
  static final String SAVEPOINT = "SAVEPOINT holdfast";

  /** Takes the id twice: the database trusts an index, which can lead to another stream's row. */
  public static final String OF_STREAM = "persistence_id = ? AND persistence_id || '' = ?";

  /** The SQLSTATE classes of a value that is out of range, and of a missing privilege. */
  static final String BAD_VALUE = "22";

  static final String NOT_ALLOWED = "42";

  /** How a walk through a torn index ends. It says nothing against a row. */
  static final String OUT_OF_MEMORY = "53200";

  /** Begins a query that must fail at a bad page, and not go round it. */
  public static final String NEEDS_ALL_ROWS = "/* ALL ROWS */ ";

  private static final int LONG_STATEMENT_MILLIS = 3_600_000;
  private static final int MAX_LOCK_WAITS = 10;

  private final Connection connection;
  private final Dialect dialect;
  private final boolean reading;

  /**
   * With {@code reading}, a query that fails is tried again, and a transaction has a {@link
   * #SAVEPOINT}.
   */
  Sql(Connection connection, Dialect dialect, boolean reading) {
    this.connection = connection;
    this.dialect = dialect;
    this.reading = reading;
  }

  /** Reads the current row. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  public Dialect dialect() {
    return dialect;
  }

  /** The number of rows changed. */
  public int update(String text, @Nullable Object... arguments) {
    try (PreparedStatement statement = prepare(text)) {
      bind(statement, arguments);
      return statement.execute() ? 0 : statement.getUpdateCount();
    } catch (SQLException e) {
      throw dialect.failure(e);
    }
  }

  /** Runs one statement for each set of arguments. */
  public void batch(String text, List<@Nullable Object[]> argumentSets) {
    try (PreparedStatement statement = prepare(text)) {
      for (@Nullable Object[] arguments : argumentSets) {
        bind(statement, arguments);
        statement.addBatch();
      }
      statement.executeBatch();
    } catch (SQLException e) {
      throw dialect.failure(e);
    }
  }

  public <T> List<T> list(String text, RowReader<T> reader, @Nullable Object... arguments) {
    List<T> results = new ArrayList<>();
    visit(text, row -> results.add(reader.read(row)), arguments);
    return results;
  }

  public <T> Optional<T> first(String text, RowReader<T> reader, @Nullable Object... arguments) {
    return list(text, reader, arguments).stream().findFirst();
  }

  /** Hands rows to {@code visitor} until it answers false. */
  public void visit(String text, RowReader<Boolean> visitor, @Nullable Object... arguments) {
    String query =
        reading && dialect.readAround.isDangerous(text)
            ? dialect.resolve(dialect.readAround.rewrite(this, text, false).orElse(text))
            : dialect.translate(text);
    int surveys = 0;
    for (int attempt = 1; ; attempt++) {
      try {
        query(query, visitor, arguments);
        return;
      } catch (RefusedStatementException e) {
        boolean unreadable = e.reason() == Reason.UNREADABLE && surveys < 2;
        boolean contended = e.reason() == Reason.CONTENDED && attempt < MAX_LOCK_WAITS;
        if (!reading || !dialect.isServer() || !(unreadable || contended)) {
          throw e;
        }
        backToSavepoint();
        if (unreadable) {
          query =
              dialect.resolve(
                  dialect.readAround.rewrite(this, text, surveys++ > 0).orElseThrow(() -> e));
        }
      }
    }
  }

  /**
   * Runs a statement on a server. False if it meets damage, or fails with a SQLSTATE that begins
   * with one of {@code states}. That leaves the transaction at its savepoint.
   */
  boolean attempt(String text, String... states) {
    try (Statement statement = connection.createStatement()) {
      // Each is used once, and the server would keep its plan.
      statement.unwrap(org.postgresql.PGStatement.class).setPrepareThreshold(0);
      statement.execute(dialect.resolve(text));
      return true;
    } catch (SQLException e) {
      StoreException failure = dialect.failure(e);
      String state = String.valueOf(e.getSQLState());
      boolean damage =
          failure instanceof RefusedStatementException refused
              && refused.reason() == Reason.UNREADABLE
              && !state.equals(OUT_OF_MEMORY);
      if (!damage && Stream.of(states).noneMatch(state::startsWith)) {
        throw failure;
      }
      backToSavepoint();
      return false;
    }
  }

  /** For work on whole tables. The pool restores the usual limit. */
  void allowLongStatements() {
    try {
      if (dialect.location.dataSource() == null) {
        connection.setNetworkTimeout(Runnable::run, LONG_STATEMENT_MILLIS);
      }
    } catch (SQLException e) {
      throw dialect.failure(e);
    }
  }

  private void backToSavepoint() {
    try {
      if (!connection.getAutoCommit()) {
        update("ROLLBACK TO " + SAVEPOINT);
      }
    } catch (SQLException e) {
      throw dialect.failure(e);
    }
  }

  private void query(String query, RowReader<Boolean> visitor, @Nullable Object[] arguments) {
    try (PreparedStatement statement = connection.prepareStatement(query)) {
      bind(statement, arguments);
      try (ResultSet rows = statement.executeQuery()) {
        boolean wanted = true;
        while (wanted && rows.next()) {
          wanted = visitor.read(rows);
        }
      }
    } catch (SQLException e) {
      throw dialect.failure(e);
    }
  }

  public static @Nullable Long optionalLong(ResultSet row, int column) throws SQLException {
    long value = row.getLong(column);
    return row.wasNull() ? null : value;
  }

  private PreparedStatement prepare(String text) throws SQLException {
    return connection.prepareStatement(dialect.translate(text));
  }

  private static void bind(PreparedStatement statement, @Nullable Object[] arguments)
      throws SQLException {
    for (int i = 0; i < arguments.length; i++) {
      statement.setObject(i + 1, arguments[i]);
    }
  }
}
