package dev.holdfast.persistence.internal.supervisor;

import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.sql.Database;
import dev.holdfast.persistence.internal.sql.Pages;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.Table;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Stores again, as they are sealed, the values that PostgreSQL compressed under schema 1 or the
 * stock plugin. Each step is a transaction, and a new start passes over the rows that are done.
 */
final class Decompression {
  private static final int PAGES_PER_STEP = 32;
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final Duration BETWEEN_PASSES = Duration.ofSeconds(1);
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

  /** A repair can move rows to pages that a pass has left, so only an idle pass ends the work. */
  private boolean passWasIdle = true;

  Decompression(Supplier<Ledger> ledger) {
    this.ledger = ledger;
  }

  /** Takes one step, and says how long to wait before the next. */
  Duration step() {
    Database database = ledger.get().database();
    if (!database.dialect().isServer()
        || database
            .read(sql ->
                sql.first(
                    "SELECT 1 FROM @holdfast_store WHERE uncompressed OR current_setting('server_version_num')::INTEGER < 140000",
                    row -> true))
            .isPresent()) {
      return WHEN_DONE;
    }
    if (table < COLUMNS.size()) {
      rewriteNextPages(database);
      return PAUSE;
    }
    if (passWasIdle) {
      database.change(sql -> sql.update("UPDATE @holdfast_store SET uncompressed = TRUE"));
      return WHEN_DONE;
    }
    table = 0;
    passWasIdle = true;
    return BETWEEN_PASSES;
  }

  private void rewriteNextPages(Database database) {
    Table current = COLUMNS.get(table).getKey();
    List<String> columns = COLUMNS.get(table).getValue();
    String update =
        "UPDATE @"
            + current.sqlName()
            + " SET "
            + each(columns, "%1$s = %1$s || ''", ", ")
            + " WHERE ctid >= ?::TID AND ctid < ?::TID AND ("
            + each(columns, "pg_column_compression(%s) IS NOT NULL", " OR ")
            + ")";
    // A bad page is left to the repair, and to a later pass.
    Optional<Integer> rewritten =
        RefusedStatementException.unlessUnreadable(() ->
            database.write(sql ->
                sql.update(update, "(" + page + ",0)", "(" + (page + PAGES_PER_STEP) + ",0)")));
    passWasIdle &= rewritten.equals(Optional.of(0));
    page += PAGES_PER_STEP;
    if (page >= database.read(sql -> Pages.count(sql, current))) {
      table++;
      page = 0;
    }
  }

  private static String each(List<String> columns, String pattern, String between) {
    return columns.stream().map(pattern::formatted).collect(Collectors.joining(between));
  }
}
