package dev.holdfast.faults.storage;

import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreUnavailableException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Damages a store through plain JDBC. The store may be closed, or open for writing in this JVM.
 *
 * <p>A fault that returns has happened: it is committed, and was read back. One that would change
 * nothing, or that the column cannot hold, throws {@link IllegalArgumentException} and leaves the
 * store as it was.
 *
 * <p>A column's bytes are those that its seal covers: text is UTF-8, a number is 8 bytes,
 * big-endian, and a flag is one byte. Offsets and bits therefore match those in a receipt. An
 * instance serves one thread.
 */
public final class StorageFaults implements AutoCloseable {
  private static final String ID = "persistence_id";
  private static final String SEQUENCE = "sequence_number";

  private static String postgresqlFiles(String schema) {
    return """
    WITH own AS (
      SELECT oid, relname::text AS name, reltoastrelid FROM pg_class WHERE relkind = 'r'
        AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = '%sholdfast_head'::regclass)
        AND relname ~ '^(holdfast_.*|event_journal|event_tag|snapshot)$'),
    heaps AS (SELECT oid, name FROM own UNION ALL SELECT reltoastrelid, name || ' (TOAST)' FROM own WHERE reltoastrelid <> 0),
    files AS (
      SELECT oid, name FROM heaps UNION ALL
      SELECT indexrelid, name || ' (index ' || pg_get_indexdef(indexrelid, 1, TRUE) || ')' FROM heaps JOIN pg_index ON indrelid = heaps.oid)
    SELECT name, current_setting('data_directory') || '/' || pg_relation_filepath(oid), current_setting('block_size')::INTEGER FROM files ORDER BY oid
    """
        .formatted(schema);
  }

  private final Connection connection;
  private final String schema;

  private StorageFaults(Connection connection, String schema) {
    this.connection = connection;
    this.schema = schema.isEmpty() ? "" : quote(schema) + ".";
  }

  /**
   * Connects to an existing store. Close it before the store closes, or before a closed one opens.
   */
  public static StorageFaults open(StoreLocation location) {
    try {
      Connection connection = connect(location);
      connection.setAutoCommit(false);
      return new StorageFaults(connection, location.schema());
    } catch (SQLException e) {
      // The driver's own message can quote the URL, password and all.
      throw new StoreUnavailableException(
          "Cannot open the store at " + location + " (SQLSTATE " + e.getSQLState() + ")");
    }
  }

  private static Connection connect(StoreLocation location) throws SQLException {
    DataSource source = location.dataSource();
    if (source != null) {
      return source.getConnection();
    }
    Properties credentials = new Properties();
    if (!location.user().isEmpty()) {
      credentials.setProperty("user", location.user());
    }
    if (!location.password().isEmpty()) {
      credentials.setProperty("password", location.password());
    }
    String options =
        location.url().startsWith("jdbc:h2:")
            ? ";IFEXISTS=TRUE;TRACE_LEVEL_FILE=0;MAX_COMPACT_TIME=0"
            : "";
    return DriverManager.getConnection(location.url() + options, credentials);
  }

  /**
   * The bytes of one column, such as {@code event_payload}, {@code snapshot_payload} or {@code
   * seal}.
   */
  public byte[] read(Row row, String column) {
    return transaction(() -> ColumnBytes.of(value(row, column)));
  }

  /** Flips one bit, 0 being the lowest, and returns the column as it is now stored. */
  public byte[] flip(Row row, String column, int offset, int bit) {
    return change(
        row,
        column,
        bytes -> {
          bytes[Objects.checkIndex(offset, bytes.length)] ^=
              (byte) (1 << Objects.checkIndex(bit, Byte.SIZE));
          return bytes;
        });
  }

  /** Replaces bytes from {@code offset} on, and returns the column as it is now stored. */
  public byte[] overwrite(Row row, String column, int offset, byte[] replacement) {
    return change(row, column, bytes -> ByteBuffer.wrap(bytes).put(offset, replacement).array());
  }

  /** Keeps the first {@code length} bytes, and returns the column as it is now stored. */
  public byte[] truncate(Row row, String column, int length) {
    return change(row, column, bytes -> Arrays.copyOf(bytes, Math.min(length, bytes.length)));
  }

  /**
   * Applies any other {@code damage} to a column's bytes, and returns the column as it is now
   * stored.
   */
  public byte[] change(Row row, String column, UnaryOperator<byte[]> damage) {
    return transaction(() -> {
      Object before = value(row, column);
      Object after =
          ColumnBytes.toValue(damage.apply(ColumnBytes.of(before)), before)
              .orElseThrow(() ->
                  new IllegalArgumentException(column + " of " + row + " cannot hold those bytes"));
      update(row, Map.of(column, after));
      Row moved =
          new Row(
              row.table(),
              column.equals(ID) ? (String) after : row.streamId(),
              column.equals(SEQUENCE) ? (Long) after : row.sequence());
      byte[] stored = ColumnBytes.of(value(moved, column));
      if (Arrays.equals(stored, ColumnBytes.of(before))) {
        throw new IllegalArgumentException("That leaves " + column + " of " + row + " unchanged");
      }
      return stored;
    });
  }

  /**
   * The files of the store's tables, large values and indexes. For PostgreSQL the server must be on
   * this machine, and the user a superuser.
   */
  public List<DataFile> files() {
    return transaction(() -> {
      boolean h2 = connection.getMetaData().getURL().startsWith("jdbc:h2:");
      List<DataFile> files = new ArrayList<>();
      try (PreparedStatement statement =
              connection.prepareStatement(
                  h2 ? "SELECT 'h2', DATABASE_PATH() || '.mv.db', 4096" : postgresqlFiles(schema));
          ResultSet rows = statement.executeQuery()) {
        while (rows.next()) {
          files.add(new DataFile(rows.getString(1), Path.of(rows.getString(2)), rows.getInt(3)));
        }
      }
      return files;
    });
  }

  /** Deletes all of {@code rows}, each of which must exist. */
  public void delete(Row... rows) {
    transaction(() -> {
      for (Row row : rows) {
        execute("DELETE FROM " + table(row), List.of(), row);
      }
      return true;
    });
  }

  /** Exchanges the content of two rows of one table. Each keeps its key. */
  public void swap(Row one, Row other) {
    if (one.table() != other.table() || one.equals(other)) {
      throw new IllegalArgumentException(
          "A swap needs two rows of one table, not " + one + " and " + other);
    }
    transaction(() -> {
      Map<String, @Nullable Object> first = content(one);
      update(one, content(other));
      update(other, first);
      return true;
    });
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw new StoreUnavailableException("Cannot close the connection", e);
    }
  }

  private Map<String, @Nullable Object> content(Row row) throws SQLException {
    Map<String, @Nullable Object> columns = columns(row);
    columns
        .keySet()
        .removeAll(row.table() == Row.Table.HEAD ? Set.of(ID) : Set.of(ID, SEQUENCE, "ordering"));
    return columns;
  }

  private Object value(Row row, String column) throws SQLException {
    Map<String, @Nullable Object> columns = columns(row);
    Object value = columns.get(column);
    if (value == null) {
      throw new IllegalArgumentException(
          columns.containsKey(column)
              ? column + " of " + row + " is null"
              : column + " is not one of " + columns.keySet());
    }
    return value;
  }

  private Map<String, @Nullable Object> columns(Row row) throws SQLException {
    try (PreparedStatement statement = prepare("SELECT * FROM " + table(row), List.of(), row);
        ResultSet found = statement.executeQuery()) {
      if (!found.next()) {
        throw missing(row);
      }
      ResultSetMetaData names = found.getMetaData();
      Map<String, @Nullable Object> columns = new LinkedHashMap<>();
      for (int i = 1; i <= names.getColumnCount(); i++) {
        Object value = found.getObject(i);
        columns.put(
            names.getColumnName(i), value instanceof java.sql.Blob ? found.getBytes(i) : value);
      }
      return columns;
    }
  }

  private void update(Row row, Map<String, @Nullable Object> columns) throws SQLException {
    String assignments =
        columns.keySet().stream()
            .map(name -> quote(name) + " = ?")
            .collect(Collectors.joining(", "));
    execute("UPDATE " + table(row) + " SET " + assignments, columns.values(), row);
  }

  private void execute(String start, Collection<@Nullable Object> values, Row row)
      throws SQLException {
    try (PreparedStatement statement = prepare(start, values, row)) {
      if (statement.executeUpdate() == 0) {
        throw missing(row);
      }
    }
  }

  private PreparedStatement prepare(String start, Collection<@Nullable Object> values, Row row)
      throws SQLException {
    boolean numbered = row.table() != Row.Table.HEAD;
    PreparedStatement statement =
        connection.prepareStatement(
            start
                + " WHERE "
                + quote(ID)
                + " = ?"
                + (numbered ? " AND " + quote(SEQUENCE) + " = ?" : ""));
    int index = 1;
    for (Object value : values) {
      statement.setObject(index++, value);
    }
    statement.setString(index, row.streamId());
    if (numbered) {
      statement.setLong(index + 1, row.sequence());
    }
    return statement;
  }

  private <T> T transaction(Work<T> work) {
    try {
      try {
        T result = work.run();
        connection.commit();
        return result;
      } finally {
        connection.rollback();
      }
    } catch (SQLException e) {
      // Classes 22 and 23: the value does not fit the column, or is another row's key.
      if (String.valueOf(e.getSQLState()).matches("2[23].*")) {
        throw new IllegalArgumentException(
            "The database cannot hold that value (SQLSTATE " + e.getSQLState() + ")", e);
      }
      throw new StoreUnavailableException(
          "The fault could not be applied (SQLSTATE " + e.getSQLState() + ")", e);
    }
  }

  private String table(Row row) {
    return schema + quote(row.table().sqlName);
  }

  private static String quote(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  private static IllegalArgumentException missing(Row row) {
    return new IllegalArgumentException("There is no " + row);
  }

  private interface Work<T> {
    T run() throws SQLException;
  }
}
