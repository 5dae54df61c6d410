package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.history.Observation.Damaged;
import dev.holdfast.faults.cluster.history.Observation.Sampled;
import dev.holdfast.faults.cluster.history.Observation.StoredRow;
import dev.holdfast.faults.cluster.node.ScenarioAgent;
import dev.holdfast.persistence.StoreUnavailableException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Looks at a store with plain SQL, so that what is observed does not depend on the code under test.
 */
final class Rows implements AutoCloseable {
  private static final String DIGEST =
      "md5(ROW(writer, write_timestamp, event_ser_id, event_ser_manifest, event_payload, deleted, seal)::text)";
  private static final String EVENT =
      " FROM event_journal WHERE persistence_id = ? AND sequence_number = ?";

  private interface Reader<T> {
    T read(ResultSet row) throws SQLException;
  }

  private final String url;
  private @Nullable Connection connection;

  Rows(String url) {
    this.url = url;
  }

  /** The sequence number in a session's head; 0 if it has none. */
  long head(String session) {
    return query(
            "SELECT sequence_number FROM holdfast_head WHERE persistence_id = ?",
            row -> row.getLong(1),
            stream(session))
        .stream()
        .findFirst()
        .orElse(0L);
  }

  Optional<StoredRow> event(String session, long sequence) {
    return query(
            "SELECT " + DIGEST + ", xmin::text" + EVENT,
            row -> new StoredRow(session, sequence, row.getString(1), row.getLong(2)),
            stream(session),
            sequence)
        .stream()
        .findFirst();
  }

  /** One statement, and so one moment. */
  Sampled sample(Damaged damage, LongSupplier clock) {
    long from = clock.getAsLong();
    String stream = stream(damage.session());
    return query(
            "SELECT EXISTS (SELECT 1"
                + EVENT
                + " AND "
                + DIGEST
                + " = ?),"
                + " (SELECT COUNT(*) FROM holdfast_receipt WHERE persistence_id = ? AND outcome = 'REPAIRED'),"
                + " EXISTS (SELECT 1 FROM holdfast_quarantine WHERE persistence_id = ? AND halted)",
            row ->
                new Sampled(
                    from,
                    clock.getAsLong(),
                    damage.session(),
                    row.getBoolean(1),
                    row.getInt(2),
                    row.getBoolean(3)),
            stream,
            damage.sequence(),
            damage.original(),
            stream,
            stream)
        .get(0);
  }

  long transactionOfReceipt(long id) {
    return query("SELECT xmin::text FROM holdfast_receipt WHERE id = ?", row -> row.getLong(1), id)
        .get(0);
  }

  /** Whether no turn is unfinished and nothing awaits repair. */
  boolean isAtRest() {
    return query(
            "SELECT 1 FROM holdfast_head WHERE status <> 'idle' UNION ALL SELECT 1 FROM holdfast_quarantine",
            row -> true)
        .isEmpty();
  }

  private static String stream(String session) {
    return ScenarioAgent.id(session).streamId();
  }

  private synchronized <T> List<T> query(String sql, Reader<T> reader, Object... arguments) {
    // A second try, because a restart of the server has cut the connection.
    for (int attempt = 1; ; attempt++) {
      try {
        connection = connection == null ? DriverManager.getConnection(url) : connection;
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
          for (int i = 0; i < arguments.length; i++) {
            statement.setObject(i + 1, arguments[i]);
          }
          List<T> results = new ArrayList<>();
          try (ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
              results.add(reader.read(rows));
            }
          }
          return results;
        }
      } catch (SQLException e) {
        close();
        if (attempt == 2) {
          throw new StoreUnavailableException(
              "Cannot look at the store (SQLSTATE " + e.getSQLState() + ")");
        }
      }
    }
  }

  @Override
  public synchronized void close() {
    try {
      if (connection != null) {
        connection.close();
      }
    } catch (SQLException e) {
      LoggerFactory.getLogger(Rows.class).debug("The connection was broken already", e);
    }
    connection = null;
  }
}
