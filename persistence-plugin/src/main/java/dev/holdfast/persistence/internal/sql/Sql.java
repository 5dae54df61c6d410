package dev.holdfast.persistence.internal.sql;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One borrowed connection. Statements write keywords in upper case and names in lower case. */
public final class Sql {
  private final Connection connection;
  private final Dialect dialect;

  Sql(Connection connection, Dialect dialect) {
    this.connection = connection;
    this.dialect = dialect;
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
    try (PreparedStatement statement = prepare(text)) {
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
