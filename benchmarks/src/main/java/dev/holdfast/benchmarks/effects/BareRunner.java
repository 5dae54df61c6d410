package dev.holdfast.benchmarks.effects;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.benchmarks.Check;
import dev.holdfast.persistence.internal.batch.Batcher;
import dev.holdfast.persistence.testing.TestDatabase;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The least that a turn with intents can do, and so a ceiling for Holdfast: its thread waits once
 * for each commit, and commits are shared. It has no actor, JSON, key, seal, head or snapshot, and
 * could not recover anything.
 */
final class BareRunner extends Runner {
  private static final String INSERT =
      "INSERT INTO record SELECT UNNEST(?::TEXT[]), UNNEST(?::BIGINT[]), UNNEST(?::BYTEA[])";

  private static final int LANES = 2;

  @SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
  private record Row(
      String client, long sequence, byte[] result, CompletableFuture<Boolean> durable) {}

  private final AtomicLong sequences = new AtomicLong();
  private final List<Connection> connections = new ArrayList<>();
  private final List<Batcher<Row>> lanes = new ArrayList<>();

  BareRunner(TestDatabase database) {
    super(database);
    database.update(
        "CREATE TABLE record (client TEXT COLLATE \"C\", sequence BIGINT, result BYTEA, PRIMARY KEY (client, sequence))");
    try {
      for (int lane = 0; lane < LANES; lane++) {
        Connection connection = DriverManager.getConnection(database.url());
        connections.add(connection);
        lanes.add(
            new Batcher<>(
                "bare-lane",
                Integer.MAX_VALUE,
                1024,
                rows -> commit(connection, rows),
                (row, failure) -> row.durable.completeExceptionally(failure)));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  int turn(String client, String requestId) {
    int length = 0;
    String result = "";
    for (int call = 0; call < CALLS; call++) {
      // The intent, which shares its row with the result before it.
      store(client, result);
      result = tool();
      length += result.length();
    }
    store(client, result);
    return length;
  }

  private void store(String client, String result) {
    Row row =
        new Row(
            client, sequences.incrementAndGet(), result.getBytes(UTF_8), new CompletableFuture<>());
    lanes.get(Math.floorMod(client.hashCode(), lanes.size())).submit(row);
    row.durable.join();
  }

  private static void commit(Connection connection, List<Row> rows) {
    try (PreparedStatement insert = connection.prepareStatement(INSERT)) {
      insert.setObject(1, rows.stream().map(Row::client).toArray(String[]::new));
      insert.setObject(2, rows.stream().mapToLong(Row::sequence).toArray());
      insert.setObject(3, rows.stream().map(Row::result).toArray(byte[][]::new));
      Check.equal("Rows stored", insert.executeUpdate(), rows.size());
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    rows.forEach(row -> row.durable.complete(true));
  }

  @Override
  public void close() {
    lanes.forEach(Batcher::close);
    try {
      for (Connection connection : connections) {
        connection.close();
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
