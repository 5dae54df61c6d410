package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.persistence.internal.sql.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The SQL of {@code event_tag}, which is only an index of the tags sealed in each event. */
public final class TagTable {
  private TagTable() {}

  /** Indexes the tags of rows that are already stored. */
  static void insert(Sql sql, List<EventRow> rows) {
    List<@Nullable Object[]> entries = new ArrayList<>();
    rows.forEach(row ->
        row.tagSet()
            .forEach(tag -> entries.add(new Object[] {tag, row.streamId(), row.sequence()})));
    if (!entries.isEmpty()) {
      sql.batch(
          "INSERT INTO @event_tag (event_id, tag) SELECT ordering, CAST(? AS VARCHAR) FROM @event_journal WHERE persistence_id = ? AND sequence_number = ?",
          entries);
    }
  }

  /** Makes the index of one stored row say what its seal says. */
  public static void reindex(Sql sql, EventRow row) {
    sql.update("DELETE FROM @event_tag WHERE event_id = ?", row.ordering());
    insert(sql, List.of(row));
  }

  /** The indexed tags of {@code rows}, by ordering. */
  public static Map<Long, Set<String>> of(Sql sql, List<EventRow> rows) {
    Map<Long, Set<String>> tags = new HashMap<>();
    // Most stores have no tags at all, and one probe settles that for the whole page.
    if (sql.first("SELECT 1 FROM @event_tag LIMIT 1", row -> true).isPresent()) {
      sql.visit(
          "SELECT event_id, tag FROM @event_tag WHERE event_id = ANY(?)",
          row -> {
            tags.computeIfAbsent(row.getLong(1), id -> new HashSet<>()).add(row.getString(2));
            return true;
          },
          (Object) rows.stream().map(EventRow::ordering).toArray(Long[]::new));
    }
    return tags;
  }
}
