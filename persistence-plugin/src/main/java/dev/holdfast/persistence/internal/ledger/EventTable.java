package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.internal.sql.Column;
import dev.holdfast.persistence.internal.sql.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The SQL of {@code event_journal}. */
public final class EventTable {
  /** Rows per query. With {@link #INLINE_BYTES} it bounds what a reader holds at once. */
  public static final int PAGE_ROWS = 1000;

  /** Larger payloads are left out of a page, and fetched one at a time as their turn comes. */
  public static final int INLINE_BYTES = 32 * 1024;

  static final List<Column<EventRow>> COLUMNS =
      Stream.of(
              List.<Column<EventRow>>of(
                  new Column<>("persistence_id", Column.Type.VARCHAR, EventRow::streamId),
                  new Column<>("sequence_number", Column.Type.BIGINT, EventRow::sequence),
                  new Column<>("writer", Column.Type.VARCHAR, EventRow::writer),
                  new Column<>("write_timestamp", Column.Type.BIGINT, EventRow::timestamp),
                  new Column<>("adapter_manifest", Column.Type.VARCHAR, EventRow::adapterManifest),
                  new Column<>("sealed_tags", Column.Type.VARCHAR, EventRow::tags),
                  new Column<>("seal", Column.Type.BYTEA, EventRow::seal)),
              Payload.columns("event", EventRow::event),
              Payload.columns("meta", EventRow::metadata))
          .flatMap(List::stream)
          .toList();

  private static final String NAMES = Column.join(COLUMNS, "%s");
  private static final String SELECTED =
      Column.join(COLUMNS, "e.%s")
              .replace(
                  "e.event_payload",
                  "CASE WHEN OCTET_LENGTH(e.event_payload) <= "
                      + INLINE_BYTES
                      + " THEN e.event_payload END")
          + ", e.deleted, e.ordering";
  private static final String SELECT = "SELECT " + SELECTED + " FROM @event_journal e ";
  private static final String RANGE =
      SELECT
          + "WHERE "
          + Sql.OF_STREAM
          + " AND sequence_number BETWEEN ? AND ? ORDER BY persistence_id, sequence_number LIMIT ?";
  private static final String RANGES =
      "SELECT "
          + SELECTED
          + " FROM UNNEST(CAST(? AS VARCHAR ARRAY), CAST(? AS BIGINT ARRAY), CAST(? AS BIGINT ARRAY)) AS u(id, low, high)"
          + " JOIN @event_journal e ON e.persistence_id = u.id AND e.sequence_number BETWEEN u.low AND u.high";
  static final String INSERT =
      "INSERT INTO @event_journal (" + NAMES + ") VALUES (" + Column.join(COLUMNS, "?") + ")";
  private static final String INSERT_AT =
      "INSERT INTO @event_journal ("
          + NAMES
          + ", ordering) VALUES ("
          + Column.join(COLUMNS, "?")
          + ", ?)";

  private EventTable() {}

  /** The events of one stream between two sequence numbers, both included. */
  public record Range(String streamId, long first, long last) {}

  /** Up to {@code limit} rows of a range, in order. Pass each through {@link #whole}. */
  public static List<EventRow> page(Sql sql, Range range, long limit) {
    return sql.list(
        RANGE,
        EventTable::read,
        range.streamId,
        range.streamId,
        range.first,
        range.last,
        Math.min(limit, PAGE_ROWS));
  }

  /** All rows of several short ranges, in no order. Pass each through {@link #whole}. */
  public static List<EventRow> pages(Sql sql, List<Range> ranges) {
    if (!sql.dialect().isServer()) {
      return ranges.stream().flatMap(range -> page(sql, range, PAGE_ROWS).stream()).toList();
    }
    return sql.list(
        RANGES,
        EventTable::read,
        ranges.stream().map(Range::streamId).toArray(String[]::new),
        ranges.stream().mapToLong(Range::first).toArray(),
        ranges.stream().mapToLong(Range::last).toArray());
  }

  /** Hands every row of a range, whole and in order, to {@code visitor}. */
  public static void each(Sql sql, Range range, Consumer<EventRow> visitor) {
    List<EventRow> page = page(sql, range, PAGE_ROWS);
    while (true) {
      page.forEach(row -> visitor.accept(whole(sql, row)));
      if (page.size() < PAGE_ROWS || page.get(PAGE_ROWS - 1).sequence() >= range.last) {
        return;
      }
      page =
          page(
              sql,
              new Range(range.streamId, page.get(PAGE_ROWS - 1).sequence() + 1, range.last),
              PAGE_ROWS);
    }
  }

  /** The range that holds every row with this id, however its sequence number is damaged. */
  public static Range all(String streamId) {
    return new Range(streamId, Long.MIN_VALUE, Long.MAX_VALUE);
  }

  /** Rows of all streams in key order, from the given key on. Pass each through {@link #whole}. */
  public static List<EventRow> scan(Sql sql, String streamId, long sequence, int limit) {
    if (sql.dialect().isServer()) {
      return sql.list(
          SELECT
              + "WHERE (persistence_id, sequence_number) >= (?, ?) ORDER BY persistence_id, sequence_number LIMIT ?",
          EventTable::read,
          streamId,
          sequence,
          limit);
    }
    // H2 seeks on the first column of a row comparison only.
    List<EventRow> rows =
        new ArrayList<>(page(sql, new Range(streamId, sequence, Long.MAX_VALUE), limit));
    if (rows.size() < limit) {
      rows.addAll(
          sql.list(
              SELECT + "WHERE persistence_id > ? ORDER BY persistence_id, sequence_number LIMIT ?",
              EventTable::read,
              streamId,
              limit - rows.size()));
    }
    return rows;
  }

  /** Rows that {@code event_tag} lists under {@code tag}. Pass each through {@link #whole}. */
  public static List<EventRow> tagged(Sql sql, String tag, long after, long upTo, long limit) {
    return sql.list(
        Sql.NEEDS_ALL_ROWS
            + "SELECT "
            + SELECTED
            + " FROM (SELECT event_id FROM @event_tag WHERE tag = ? AND event_id > ? AND event_id <= ? ORDER BY tag, event_id LIMIT ?) t"
            + " JOIN @event_journal e ON e.ordering = t.event_id ORDER BY e.ordering",
        EventTable::read,
        tag,
        after,
        upTo,
        Math.min(limit, PAGE_ROWS));
  }

  public static boolean isWhole(EventRow row) {
    return row.event().bytes() != null;
  }

  /** {@code row} with its payload, if the page left that out. */
  public static EventRow whole(Sql sql, EventRow row) {
    if (isWhole(row)) {
      return row;
    }
    byte[] payload =
        sql.first(
                "SELECT event_payload FROM @event_journal WHERE persistence_id = ? AND sequence_number = ? AND event_payload IS NOT NULL",
                r -> r.getBytes(1),
                row.streamId(),
                row.sequence())
            .orElse(new byte[0]);
    return row.withPayloads(row.event().withBytes(payload), row.metadata());
  }

  public static Optional<EventRow> find(Sql sql, String streamId, long sequence) {
    return one(sql, "WHERE persistence_id = ? AND sequence_number = ?", streamId, sequence)
        .filter(row -> row.streamId().equals(streamId) && row.sequence() == sequence);
  }

  /** The last event of a stream that is not past {@code sequence}. */
  public static Optional<EventRow> floor(Sql sql, String streamId, long sequence) {
    return one(
        sql,
        "WHERE persistence_id = ? AND sequence_number <= ? ORDER BY persistence_id DESC, sequence_number DESC LIMIT 1",
        streamId,
        sequence);
  }

  public static Optional<EventRow> firstAfter(Sql sql, String streamId, long sequence) {
    return one(
        sql,
        "WHERE persistence_id = ? AND sequence_number > ? ORDER BY persistence_id, sequence_number LIMIT 1",
        streamId,
        sequence);
  }

  /** The hash that a row's seal claims, unverified. */
  public static Optional<Link> claimedLink(Sql sql, String streamId, long sequence) {
    return sql.first(
        "SELECT seal FROM @event_journal WHERE persistence_id = ? AND sequence_number = ?",
        row -> new Link(sequence, Sealed.hashOf(row.getBytes(1))),
        streamId,
        sequence);
  }

  /** The row that claims {@code hash}, whatever its key now says, between two orderings. */
  public static Optional<EventRow> claiming(
      Sql sql, Hash hash, long afterOrdering, long beforeOrdering) {
    return one(
        sql,
        "WHERE ordering > ? AND ordering < ? AND SUBSTRING(seal FROM 42 FOR 32) = ? LIMIT 1",
        afterOrdering,
        beforeOrdering,
        hash.bytes());
  }

  /** The row that names {@code event} as its predecessor. */
  public static Optional<EventRow> following(Sql sql, EventRow event) {
    return one(
        sql,
        "WHERE ordering > ? AND SUBSTRING(seal FROM 10 FOR 32) = ? LIMIT 1",
        event.ordering(),
        event.hash().bytes());
  }

  /** Those of {@code streamIds} that have any row. */
  public static Set<String> present(Sql sql, Collection<String> streamIds) {
    return Set.copyOf(
        sql.list(
            "SELECT id FROM UNNEST(CAST(? AS VARCHAR ARRAY)) AS u(id) WHERE (SELECT 1 FROM @event_journal WHERE persistence_id = u.id LIMIT 1) = 1",
            row -> row.getString(1),
            (Object) streamIds.toArray(String[]::new)));
  }

  public static Optional<String> nextStream(Sql sql, String after) {
    return sql.first(
        "SELECT persistence_id FROM @event_journal WHERE persistence_id > ? ORDER BY persistence_id LIMIT 1",
        row -> row.getString(1),
        after);
  }

  public static List<Long> orderings(Sql sql, long after, long limit) {
    return sql.list(
        "SELECT ordering FROM @event_journal WHERE ordering > ? ORDER BY ordering LIMIT ?",
        row -> row.getLong(1),
        after,
        limit);
  }

  public static long maxOrdering(Sql sql) {
    return sql.first("SELECT MAX(ordering) FROM @event_journal", row -> row.getLong(1))
        .orElseThrow();
  }

  /** Stores copies of rows in a mirror or backup, at their own orderings where those are free. */
  public static void insertCopies(Sql sql, List<EventRow> rows) {
    Set<Long> taken =
        new HashSet<>(
            sql.list(
                "SELECT ordering FROM @event_journal WHERE ordering = ANY(?)",
                row -> row.getLong(1),
                (Object) rows.stream().map(EventRow::ordering).toArray(Long[]::new)));
    insertAt(sql, rows.stream().filter(row -> !taken.contains(row.ordering())).toList());
    for (EventRow row : rows) {
      if (taken.contains(row.ordering())) {
        insertAt(sql, List.of(row.withOrdering(maxOrdering(sql) + 1)));
      }
    }
  }

  /** Puts a repaired row back at its ordering, unless that is taken or is yet to be handed out. */
  public static void insertRestored(Sql sql, EventRow row) {
    if (row.ordering() <= sql.dialect().lastOrdering(sql)
        && !orderings(sql, row.ordering() - 1, 1).contains(row.ordering())) {
      insertAt(sql, List.of(row));
    } else {
      insert(sql, row);
    }
  }

  /** Under a new ordering. */
  public static void insert(Sql sql, EventRow row) {
    sql.update(INSERT, Column.values(COLUMNS, row));
    TagTable.insert(sql, List.of(row));
  }

  /** Replaces the payloads and the seal of the row at its ordering. */
  public static void setContent(Sql sql, EventRow row) {
    sql.update(
        "UPDATE @event_journal SET event_payload = ?, meta_payload = ?, seal = ? WHERE ordering = ?",
        row.event().bytes(),
        row.metadata().bytes(),
        row.seal(),
        row.ordering());
  }

  private static void insertAt(Sql sql, List<EventRow> rows) {
    sql.batch(
        INSERT_AT, rows.stream().map(row -> Column.values(COLUMNS, row, row.ordering())).toList());
    TagTable.insert(sql, rows);
  }

  public static List<Long> sequences(Sql sql, String streamId, long after) {
    return sql.list(
        "SELECT sequence_number FROM @event_journal WHERE persistence_id = ? AND sequence_number > ? ORDER BY persistence_id, sequence_number LIMIT ?",
        row -> row.getLong(1),
        streamId,
        after,
        PAGE_ROWS * 10);
  }

  public static long lastMarkedDeleted(Sql sql, String streamId) {
    return sql.first(
            "SELECT MAX(sequence_number) FROM @event_journal WHERE persistence_id = ? AND deleted",
            row -> row.getLong(1),
            streamId)
        .orElseThrow();
  }

  public static boolean hasSeal(Sql sql, String streamId) {
    return sql.first(
            "SELECT 1 FROM @event_journal WHERE persistence_id = ? AND seal IS NOT NULL LIMIT 1",
            row -> true,
            streamId)
        .isPresent();
  }

  /** Writes the seals of rows that the stock plugin stored. */
  public static void setSeals(Sql sql, List<EventRow> rows) {
    sql.batch(
        "UPDATE @event_journal SET seal = ?, sealed_tags = ? WHERE ordering = ?",
        rows.stream()
            .map(row -> new @Nullable Object[] {row.seal(), row.tags(), row.ordering()})
            .toList());
  }

  public static void delete(Sql sql, Range range) {
    sql.update(
        "DELETE FROM @event_journal WHERE "
            + Sql.OF_STREAM
            + " AND sequence_number BETWEEN ? AND ? AND sequence_number + 0 BETWEEN ? AND ?",
        range.streamId,
        range.streamId,
        range.first,
        range.last,
        range.first,
        range.last);
  }

  private static Optional<EventRow> one(Sql sql, String condition, Object... arguments) {
    return sql.first(SELECT + condition, EventTable::read, arguments).map(row -> whole(sql, row));
  }

  private static EventRow read(ResultSet row) throws SQLException {
    return new EventRow(
        row.getLong(15),
        row.getString(1),
        row.getLong(2),
        row.getBoolean(14),
        row.getString(3),
        row.getLong(4),
        row.getString(5),
        Payload.read(row, 8),
        Payload.read(row, 11),
        row.getString(6),
        row.getBytes(7));
  }
}
