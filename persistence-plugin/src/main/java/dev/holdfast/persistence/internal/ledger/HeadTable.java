package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.internal.sql.Column;
import dev.holdfast.persistence.internal.sql.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The SQL of {@code holdfast_head}. */
public final class HeadTable {
  /** What an append changes, and the key. */
  static final List<Column<Head>> MOVING =
      List.of(
          new Column<>("persistence_id", Column.Type.VARCHAR, Head::streamId),
          new Column<>("sequence_number", Column.Type.BIGINT, Head::sequence),
          new Column<>("updated_at", Column.Type.BIGINT, Head::timestamp),
          new Column<>("status", Column.Type.VARCHAR, Head::status),
          new Column<>("wake_at", Column.Type.BIGINT, Head::wakeAt),
          new Column<>("seal", Column.Type.BYTEA, Head::seal));

  private static final List<Column<Head>> ALL =
      Stream.concat(
              MOVING.stream(),
              Stream.<Column<Head>>of(
                  new Column<>("deleted_to", Column.Type.BIGINT, Head::deletedTo),
                  new Column<>("deleted_hash", Column.Type.BYTEA, Head::deletedHash),
                  new Column<>("sealed_from", Column.Type.BIGINT, Head::sealedFrom),
                  new Column<>("needs_snapshot", Column.Type.BOOLEAN, Head::needsSnapshot),
                  new Column<>("erased", Column.Type.BOOLEAN, Head::erased)))
          .toList();

  private static final String COLUMNS = Column.join(ALL, "%s");
  private static final String SELECT =
      "SELECT "
          + COLUMNS
          + ", (SELECT damage FROM @holdfast_quarantine q WHERE q.persistence_id = h.persistence_id AND halted) FROM @holdfast_head h ";
  private static final String BY_IDS = SELECT + "WHERE persistence_id = ANY(?)";
  private static final String INSERT =
      "INSERT INTO @holdfast_head (" + COLUMNS + ") VALUES (" + Column.join(ALL, "?") + ")";
  private static final String SWAP =
      "UPDATE @holdfast_head SET "
          + Column.join(ALL, "%s = ?")
          + " WHERE persistence_id = ? AND seal = ?";

  private HeadTable() {}

  /** A head, unverified, and why its stream is quarantined if it is. */
  public record Entry(Head head, @Nullable String quarantine) {}

  public static Map<String, Entry> find(Sql sql, Collection<String> streamIds) {
    Map<String, Entry> found = new HashMap<>();
    for (Entry entry :
        sql.list(BY_IDS, HeadTable::read, (Object) streamIds.toArray(String[]::new))) {
      found.put(entry.head.streamId(), entry);
    }
    return found;
  }

  public static Optional<Head> find(Sql sql, String streamId) {
    return sql.first(SELECT + "WHERE persistence_id = ?", HeadTable::read, streamId)
        .map(Entry::head)
        .filter(head -> head.streamId().equals(streamId));
  }

  /** Those of {@code streamIds} whose head another transaction has locked. */
  public static Set<String> locked(Sql sql, Collection<String> streamIds) {
    return Set.copyOf(
        sql.list(
            "SELECT persistence_id FROM @holdfast_head WHERE persistence_id = ANY(?) EXCEPT (SELECT * FROM (SELECT persistence_id FROM @holdfast_head WHERE persistence_id = ANY(?) FOR UPDATE SKIP LOCKED) f)",
            row -> row.getString(1),
            streamIds.toArray(String[]::new),
            streamIds.toArray(String[]::new)));
  }

  /** Reads a head, and holds off every other change to its stream until the transaction ends. */
  public static Optional<Head> lock(Sql sql, String streamId) {
    sql.update("SELECT 1 FROM @holdfast_head WHERE persistence_id = ? FOR UPDATE", streamId);
    return find(sql, streamId);
  }

  /** Heads in the order of their ids, starting after {@code after}. */
  public static List<Entry> page(Sql sql, String after, int limit) {
    return sql.list(
        SELECT + "WHERE persistence_id > ? ORDER BY persistence_id LIMIT ?",
        HeadTable::read,
        after,
        limit);
  }

  /** A range, because with an equality PostgreSQL's generic plan walks the whole primary key. */
  public static List<Entry> withStatus(Sql sql, String label, String after, int limit) {
    return sql.list(
        SELECT
            + "WHERE status >= ? AND status <= ? AND persistence_id > ? ORDER BY status, persistence_id LIMIT ?",
        HeadTable::read,
        label,
        label,
        after,
        limit);
  }

  /** Heads due by {@code now}, longest due first, starting after the given time and id. */
  public static List<Entry> due(Sql sql, long now, long afterTime, String afterId, int limit) {
    return sql.list(
        SELECT
            + "WHERE wake_at >= ? AND wake_at <= ? AND (wake_at, persistence_id) > (?, ?) ORDER BY wake_at, persistence_id LIMIT ?",
        HeadTable::read,
        afterTime,
        now,
        afterTime,
        afterId,
        limit);
  }

  /** The id that has as many heads before it as after it. */
  public static Optional<String> middle(Sql sql) {
    return sql.first(
        "SELECT persistence_id FROM @holdfast_head ORDER BY persistence_id LIMIT 1 OFFSET ?",
        row -> row.getString(1),
        count(sql) / 2);
  }

  public static long count(Sql sql) {
    return sql.first("SELECT COUNT(*) FROM @holdfast_head", row -> row.getLong(1)).orElseThrow();
  }

  /** A head that ends at {@code event}, whatever its id now says. Reads the whole table. */
  public static Optional<Head> endingAt(Sql sql, Link event) {
    return sql.first(
            SELECT + "WHERE sequence_number = ? AND SUBSTRING(seal FROM 10 FOR 32) = ?",
            HeadTable::read,
            event.sequence(),
            event.hash().bytes())
        .map(Entry::head);
  }

  /** Stores {@code next} if the stored head is still {@code expected}. */
  public static boolean swap(Sql sql, Head expected, Head next) {
    if (expected.seal() == null) {
      return find(sql, next.streamId()).isEmpty() && insert(sql, next);
    }
    return sql.update(SWAP, Column.values(ALL, next, expected.streamId(), expected.seal())) == 1;
  }

  /** Stores {@code head} in place of whatever is there. The caller holds the lock. */
  public static void put(Sql sql, Head head) {
    if (sql.update(
            "UPDATE @holdfast_head SET " + Column.join(ALL, "%s = ?") + " WHERE " + Sql.OF_STREAM,
            Column.values(ALL, head, head.streamId(), head.streamId()))
        == 0) {
      insert(sql, head);
    }
  }

  public static void delete(Sql sql, String streamId) {
    sql.update("DELETE FROM @holdfast_head WHERE " + Sql.OF_STREAM, streamId, streamId);
  }

  private static boolean insert(Sql sql, Head head) {
    return sql.update(INSERT, Column.values(ALL, head)) == 1;
  }

  private static Entry read(ResultSet row) throws SQLException {
    Head head =
        new Head(
            row.getString(1),
            row.getLong(2),
            row.getLong(3),
            row.getString(4),
            Sql.optionalLong(row, 5),
            row.getLong(7),
            row.getBytes(8),
            row.getLong(9),
            row.getBoolean(10),
            row.getBoolean(11),
            row.getBytes(6));
    return new Entry(head, row.getString(12));
  }
}
