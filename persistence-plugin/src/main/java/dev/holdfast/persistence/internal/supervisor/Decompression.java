package dev.holdfast.persistence.internal.supervisor;

import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.sql.Database;
import dev.holdfast.persistence.internal.sql.Table;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Stores again, as they are sealed, the values that PostgreSQL compressed under schema 1 or the
 * stock plugin. Each step is a transaction, and a new start passes over the rows that are done.
 */
final class Decompression {
  private static final int PAGES_PER_STEP = 32;
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final Duration WHEN_DONE = Duration.ofDays(1);
  private static final List<Map.Entry<Table, List<String>>> COLUMNS =
      List.of(
          Map.entry(
              Table.EVENT_JOURNAL, List.of("event_payload", "meta_payload", "seal", "sealed_tags")),
          Map.entry(Table.SNAPSHOT, List.of("snapshot_payload", "meta_payload", "seal")),
          Map.entry(Table.HOLDFAST_RECEIPT, List.of("content")));

  private final Supplier<Ledger> ledger;
  private int table;
  private long page;

  Decompression(Supplier<Ledger> ledger) {
    this.ledger = ledger;
  }

  /** Takes one step, and says how long to wait before the next. */
  Duration step() {
    Database database = ledger.get().database();
    if (!database.dialect().isServer()
        || database
            .read(
                sql ->
                    sql.first(
                        "SELECT 1 FROM @holdfast_store WHERE uncompressed OR current_setting('server_version_num')::INTEGER < 140000",
                        row -> true))
            .isPresent()) {
      return WHEN_DONE;
    }
    if (table == COLUMNS.size()) {
      database.change(sql -> sql.update("UPDATE @holdfast_store SET uncompressed = TRUE"));
      return WHEN_DONE;
    }
    String name = "@" + COLUMNS.get(table).getKey().sqlName();
    List<String> columns = COLUMNS.get(table).getValue();
    long pages =
        database.write(
            sql -> {
              sql.update(
                  "UPDATE "
                      + name
                      + " SET "
                      + each(columns, "%1$s = %1$s || ''", ", ")
                      + " WHERE ctid >= ?::TID AND ctid < ?::TID AND ("
                      + each(columns, "pg_column_compression(%s) IS NOT NULL", " OR ")
                      + ")",
                  "(" + page + ",0)",
                  "(" + (page + PAGES_PER_STEP) + ",0)");
              return sql.first(
                      "SELECT pg_relation_size('"
                          + name
                          + "') / current_setting('block_size')::BIGINT",
                      row -> row.getLong(1))
                  .orElseThrow();
            });
    page += PAGES_PER_STEP;
    if (page >= pages) {
      table++;
      page = 0;
    }
    return PAUSE;
  }

  private static String each(List<String> columns, String pattern, String between) {
    return columns.stream().map(pattern::formatted).collect(Collectors.joining(between));
  }
}
