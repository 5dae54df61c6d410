package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.internal.sql.Column;
import dev.holdfast.persistence.internal.sql.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The SQL of {@code snapshot}. */
public final class SnapshotTable {
  private static final List<Column<SnapshotRow>> COLUMNS =
      Stream.of(
              List.<Column<SnapshotRow>>of(
                  new Column<>("persistence_id", Column.Type.VARCHAR, SnapshotRow::streamId),
                  new Column<>("sequence_number", Column.Type.BIGINT, SnapshotRow::sequence),
                  new Column<>("created", Column.Type.BIGINT, SnapshotRow::timestamp),
                  new Column<>("parent_sequence_number", Column.Type.BIGINT, SnapshotRow::parent),
                  new Column<>("seal", Column.Type.BYTEA, SnapshotRow::seal)),
              Payload.columns("snapshot", SnapshotRow::state),
              Payload.columns("meta", SnapshotRow::metadata))
          .flatMap(List::stream)
          .toList();

  private static final String NAMES = Column.join(COLUMNS, "%s");
  private static final String INSERT =
      "INSERT INTO @snapshot (" + NAMES + ") VALUES (" + Column.join(COLUMNS, "?") + ")";
  private static final String BY_SEQUENCES =
      "SELECT "
          + NAMES
          + " FROM @snapshot WHERE persistence_id = ? AND sequence_number BETWEEN ? AND ? AND sequence_number = ANY(?) ORDER BY persistence_id, sequence_number";
  private static final String INDEX =
      "SELECT persistence_id, sequence_number, parent_sequence_number, created, OCTET_LENGTH(snapshot_payload), seal FROM @snapshot ";

  private SnapshotTable() {}

  /** A snapshot without its payload, and so unverified. */
  public record Entry(String streamId, SnapshotInfo info, Hash claimedHash) {
    public long sequence() {
      return info.sequence();
    }
  }

  /** The snapshots of each stream that has any, oldest first. */
  public static Map<String, List<Entry>> index(Sql sql, Collection<String> streamIds) {
    return sql
        .list(
            INDEX + "WHERE persistence_id = ANY(?) ORDER BY persistence_id, sequence_number",
            SnapshotTable::readEntry,
            (Object) streamIds.toArray(String[]::new))
        .stream()
        .collect(Collectors.groupingBy(Entry::streamId));
  }

  public static List<Entry> index(Sql sql, String streamId) {
    return index(sql, List.of(streamId)).getOrDefault(streamId, List.of());
  }

  /** Snapshots of all streams in key order, after the given key. */
  public static List<Entry> scan(Sql sql, String streamId, long sequence, int limit) {
    return sql.list(
        INDEX
            + "WHERE persistence_id >= ? AND (persistence_id, sequence_number) > (?, ?) ORDER BY persistence_id, sequence_number LIMIT ?",
        SnapshotTable::readEntry,
        streamId,
        streamId,
        sequence,
        limit);
  }

  /** The rows at {@code sequences}, which ascend. */
  public static List<SnapshotRow> find(Sql sql, String streamId, List<Long> sequences) {
    return sql.list(
        BY_SEQUENCES,
        SnapshotTable::read,
        streamId,
        sequences.get(0),
        sequences.getLast(),
        sequences.toArray(Long[]::new));
  }

  public static Optional<SnapshotRow> find(Sql sql, String streamId, long sequence) {
    return find(sql, streamId, List.of(sequence)).stream().findFirst();
  }

  public static boolean exists(Sql sql, String streamId, long sequence) {
    return sql.first(
            "SELECT 1 FROM @snapshot WHERE persistence_id = ? AND sequence_number = ?",
            row -> true,
            streamId,
            sequence)
        .isPresent();
  }

  /** Those of {@code streamIds} that have a snapshot, or whose head says that they need one. */
  public static Set<String> expected(Sql sql, List<String> streamIds) {
    return Set.copyOf(
        sql.list(
            "SELECT id FROM UNNEST(CAST(? AS VARCHAR ARRAY)) AS u(id) WHERE (SELECT 1 FROM @snapshot WHERE persistence_id = u.id LIMIT 1) = 1"
                + " OR (SELECT needs_snapshot FROM @holdfast_head WHERE persistence_id = u.id)",
            row -> row.getString(1),
            (Object) streamIds.toArray(String[]::new)));
  }

  public static Optional<String> nextStream(Sql sql, String after) {
    return sql.first(
        "SELECT persistence_id FROM @snapshot WHERE persistence_id > ? ORDER BY persistence_id LIMIT 1",
        row -> row.getString(1),
        after);
  }

  /** Stores {@code row}, in place of any with its key. */
  public static void put(Sql sql, SnapshotRow row) {
    delete(sql, row.streamId(), row.sequence());
    sql.update(INSERT, Column.values(COLUMNS, row));
  }

  public static void delete(Sql sql, String streamId, long sequence) {
    sql.update(
        "DELETE FROM @snapshot WHERE "
            + Sql.OF_STREAM
            + " AND sequence_number = ? AND sequence_number + 0 = ?",
        streamId,
        streamId,
        sequence,
        sequence);
  }

  public static void deleteAll(Sql sql, String streamId) {
    sql.update("DELETE FROM @snapshot WHERE " + Sql.OF_STREAM, streamId, streamId);
  }

  private static Entry readEntry(ResultSet row) throws SQLException {
    return new Entry(
        row.getString(1),
        new SnapshotInfo(
            row.getLong(2),
            Sql.optionalLong(row, 3),
            Instant.ofEpochMilli(row.getLong(4)),
            row.getLong(5)),
        Sealed.hashOf(row.getBytes(6)));
  }

  private static SnapshotRow read(ResultSet row) throws SQLException {
    return new SnapshotRow(
        row.getString(1),
        row.getLong(2),
        row.getLong(3),
        Sql.optionalLong(row, 4),
        Payload.read(row, 6),
        Payload.read(row, 9),
        row.getBytes(5));
  }
}
