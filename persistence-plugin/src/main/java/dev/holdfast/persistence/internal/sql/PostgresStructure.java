package dev.holdfast.persistence.internal.sql;

import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreUnavailableException;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A table's owner needs no extension for any of this, but PostgreSQL 14 or later. */
final class PostgresStructure implements Structure {
  private static final String IGNORE_CHECKSUMS = "SET LOCAL ignore_checksum_failure = on";

  /** More than this is no stray fault, and may pass. */
  private static final int MAX_PAGES_GIVEN_UP = 16;

  private final Database database;
  private final Set<String> unanswered = ConcurrentHashMap.newKeySet();

  PostgresStructure(Database database) {
    this.database = database;
  }

  @Override
  public List<Fault> check(Table table) {
    return database.readInSteps(sql -> {
      if (!exists(sql, table)) {
        return List.of();
      }
      sql.update(
          "SET LOCAL enable_sort = off; SET LOCAL enable_incremental_sort = off; " + Sql.SAVEPOINT);
      if (!canPlan(sql, table)) {
        return List.of(
            new Fault("the first page of an index of " + table.sqlName(), Kind.BLOCKING_INDEX));
      }
      List<Fault> unreadable = badRows(sql, table);
      if (!unreadable.isEmpty()) {
        return unreadable;
      }
      List<Fault> indexes =
          table.keys.stream()
              .filter(key -> !isSound(sql, table, key))
              .map(key -> Fault.index(table, key))
              .toList();
      if (!indexes.isEmpty() && bytes(sql, table) <= BRIEF_REWRITE_BYTES) {
        sql.dialect().readAround.survey(sql, table, false).distrustIndexes();
      }
      return indexes;
    });
  }

  /**
   * A torn index page can send the server round a loop until it has no memory, or is killed for
   * that. So a check that never came back counts as failed the next time.
   */
  private boolean isSound(Sql sql, Table table, String key) {
    String check = table + " " + key;
    if (unanswered.remove(check)) {
      return false;
    }
    try {
      return Stream.concat(
              Survey.steps(sql, table).map(pages -> lookUpCheck(table, key, pages.condition())),
              Stream.of(walkCheck(table, key)))
          .allMatch(query -> sql.attempt(query, Sql.BAD_VALUE, Sql.OUT_OF_MEMORY));
    } catch (StoreUnavailableException e) {
      if (e.getCause() instanceof SQLException cause && cause.getCause() instanceof IOException) {
        unanswered.add(check);
      }
      throw e;
    }
  }

  /** The planner reads the first page of each index, whatever the query. */
  private static boolean canPlan(Sql sql, Table table) {
    return sql.attempt("EXPLAIN SELECT 1 FROM @" + table.sqlName());
  }

  private static boolean exists(Sql sql, Table table) {
    return sql.first(
            "SELECT 1 WHERE to_regclass('@" + table.sqlName() + "') IS NOT NULL", row -> true)
        .isPresent();
  }

  /** Divides by zero unless each of these rows is found under its key. */
  private static String lookUpCheck(Table table, String key, String rows) {
    List<String> columns = List.of(key.split(", "));
    boolean otherIndexFits =
        table.keys.stream()
            .anyMatch(
                other -> !other.equals(key) && columns.contains(other.replaceFirst(",.*", "")));
    // Equality takes half the time, but only an order makes the planner take this index and no
    // other.
    String lookUp =
        otherIndexFits
            ? "%4$s IS NOT NULL AND (%2$s) >= (%3$s) AND (%2$s) <= (%3$s) ORDER BY %2$s"
            : "(%2$s) = (%3$s)";
    return ("SELECT 1 / (COUNT(*) = COUNT(*) FILTER (WHERE h.ctid = (SELECT ctid FROM @%1$s WHERE "
            + lookUp
            + " LIMIT 1)))::INTEGER FROM @%1$s h WHERE %5$s AND num_nonnulls(%4$s) = 1")
        .formatted(table.sqlName(), key, key.replaceAll("\\w+", "h.$0"), columns.get(0), rows);
  }

  /** Divides by zero unless a walk through the index meets as many rows as the table has. */
  private static String walkCheck(Table table, String key) {
    return """
    WITH heap AS (SELECT COUNT(*) AS total FROM @%1$s WHERE ctid >= '(0,0)' AND num_nonnulls(%3$s) = 1)
    SELECT 1 / (total = (SELECT COUNT(walk.ctid) FROM (
        SELECT ctid FROM @%1$s WHERE %3$s IS NOT NULL ORDER BY %2$s LIMIT total + 1) walk))::INTEGER
      FROM heap
    """
        .formatted(table.sqlName(), key, key.replaceFirst(",.*", ""));
  }

  @Override
  public void avoidBadRows(Table table) {
    database.readInSteps(
        sql -> exists(sql, table) && canPlan(sql, table) ? badRows(sql, table) : List.of());
  }

  private static List<Fault> badRows(Sql sql, Table table) {
    return RefusedStatementException.unlessUnreadable(
            () -> sql.dialect().readAround.survey(sql, table, true).faults())
        .orElse(List.of(new Fault("the TOAST index of " + table.sqlName(), Kind.INDEX)));
  }

  @Override
  public long bytes(Table table) {
    return database.read(sql -> bytes(sql, table));
  }

  private static long bytes(Sql sql, Table table) {
    return sql.first(
            "SELECT pg_total_relation_size('@" + table.sqlName() + "')", row -> row.getLong(1))
        .orElseThrow();
  }

  @Override
  public Optional<String> missingGrant() {
    return database.readFrozen(sql ->
        sql.attempt(IGNORE_CHECKSUMS, Sql.NOT_ALLOWED)
            ? Optional.empty()
            : sql.first(
                "SELECT 'GRANT SET ON PARAMETER ignore_checksum_failure TO ' || quote_ident(current_user) WHERE current_setting('data_checksums') = 'on'",
                row -> row.getString(1)));
  }

  @Override
  public void reindex(Table table) {
    database.change(sql -> {
      sql.allowLongStatements();
      sql.update("SET LOCAL lock_timeout = '5s'; REINDEX TABLE @" + table.sqlName());
    });
    // What was known of the old indexes no longer holds.
    database.dialect().readAround.forget(table);
  }

  @Override
  public List<Fault> rewrite(Table table, boolean forced) {
    // A table can be emptied only together with those that refer to it.
    List<Table> tables =
        table == Table.EVENT_JOURNAL ? List.of(table, Table.EVENT_TAG) : List.of(table);
    String names =
        tables.stream().map(each -> "@" + each.sqlName()).collect(Collectors.joining(", "));
    return database.write(sql -> {
      sql.allowLongStatements();
      sql.update(
          "SET LOCAL idle_in_transaction_session_timeout = '5min'; SET LOCAL lock_timeout = '5s'; LOCK TABLE "
              + names
              + "; "
              + Sql.SAVEPOINT);
      // What such a page gives is trusted no more than any other row: its seal decides.
      tryAndKeep(sql, IGNORE_CHECKSUMS);
      List<Fault> lost = new ArrayList<>();
      long deviceErrors = sql.dialect().deviceErrors.get();
      for (Table each : tables) {
        if (!canPlan(sql, each)) {
          sql.update("REINDEX TABLE @" + each.sqlName() + "; " + Sql.SAVEPOINT);
        }
        Survey survey = Survey.of(sql, each);
        // Large values are fetched through an index of their own, which may be all that is
        // wrong.
        if (!survey.faults().isEmpty()
            && !survey.isDangerous()
            && tryAndKeep(sql, "REINDEX TABLE @" + each.sqlName())) {
          survey = Survey.of(sql, each);
        }
        lost.addAll(survey.faults());
        sql.update(
            "CREATE TEMPORARY TABLE kept_%1$s (LIKE @%1$s INCLUDING STORAGE) ON COMMIT DROP"
                .formatted(each.sqlName()));
        sql.update(
            "INSERT INTO kept_" + each.sqlName() + " " + survey.readable() + "; " + Sql.SAVEPOINT);
      }
      if (!forced
          && (lost.size() > MAX_PAGES_GIVEN_UP
              || sql.dialect().deviceErrors.get() > deviceErrors)) {
        throw new RefusedStatementException(
            RefusedStatementException.Reason.OTHER,
            lost.size() + " of its pages cannot be read, so check the disk first.");
      }
      sql.update("TRUNCATE " + names);

      tables.forEach(each -> refill(sql, each));
      // It takes its view before its locks, and in that view the table would be empty.
      if (sql.first(
              "SELECT 1 FROM pg_stat_activity WHERE application_name = 'pg_dump' AND datname = current_database()",
              row -> true)
          .isPresent()) {
        throw new RefusedStatementException(
            RefusedStatementException.Reason.CONTENDED, "Wait until pg_dump has ended.");
      }
      return lost;
    });
  }

  private static boolean tryAndKeep(Sql sql, String statement) {
    return sql.attempt(statement + "; " + Sql.SAVEPOINT, Sql.NOT_ALLOWED, Sql.BAD_VALUE, "23");
  }

  /** Damage can leave two rows with one key. */
  private static void refill(Sql sql, Table table) {
    String which =
        switch (table) {
          case HOLDFAST_HEAD -> "ORDER BY erased DESC, sequence_number DESC, updated_at DESC";
          case EVENT_TAG -> "WHERE EXISTS (SELECT 1 FROM @event_journal WHERE ordering = event_id)";
          default -> "";
        };
    String insert =
        "INSERT INTO @%1$s SELECT * FROM kept_%1$s %2$s ON CONFLICT DO NOTHING"
            .formatted(table.sqlName(), which);
    sql.update(insert);
    if (table == Table.EVENT_JOURNAL) {
      // Either of two such events may be the intact one. The second gets a free key, from which a
      // repair moves it home.
      sql.update(
          "DELETE FROM kept_event_journal k USING @event_journal e WHERE (e.persistence_id, e.sequence_number) = (k.persistence_id, k.sequence_number) AND e.seal IS NOT DISTINCT FROM k.seal");
      sql.update(
          "UPDATE kept_event_journal SET ordering = nextval(pg_get_serial_sequence('@event_journal', 'ordering'))");
      sql.update(
          "UPDATE kept_event_journal k SET sequence_number = -k.ordering FROM @event_journal e WHERE (e.persistence_id, e.sequence_number) = (k.persistence_id, k.sequence_number)");
      sql.update(insert);
    }
  }

  static Optional<String> moveAside(StoreLocation location, String schema) {
    try (Database database = Database.open(location, 1, Access.WRITE)) {
      return database.write(sql -> {
        List<Table> present =
            Stream.of(Table.values()).filter(table -> exists(sql, table)).toList();
        if (present.isEmpty()) {
          return Optional.empty();
        }
        sql.update("CREATE SCHEMA " + schema);
        present.forEach(
            table -> sql.update("ALTER TABLE @" + table.sqlName() + " SET SCHEMA " + schema));
        return Optional.of("schema " + schema);
      });
    }
  }
}
