package dev.holdfast.persistence.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Which pages and rows of a PostgreSQL table cannot be read, and how to read the rest. */
final class Survey {
  /** No page of 8 kB holds more rows. */
  private static final int ROWS_PER_PAGE = 291;

  private final Table table;

  /** By page, its bad rows. With none, the page itself is bad. */
  private final SortedMap<Long, Set<Integer>> bad = new TreeMap<>();

  private Survey(Table table) {
    this.table = table;
  }

  /** Reads every value of every row, and halves each range of pages in which that fails. */
  static Survey of(Sql sql, Table table) {
    String name = "'@" + table.sqlName() + "'::regclass";
    List<String> checks =
        sql.list(
            "SELECT quote_ident(attname), atttypid::regtype::text, attnotnull FROM pg_attribute WHERE attrelid = "
                + name
                + " AND attnum > 0 AND NOT attisdropped",
            row -> check(row.getString(1), row.getString(2), row.getBoolean(3)));
    long pages =
        sql.first(
                "SELECT pg_relation_size(" + name + ") / current_setting('block_size')::BIGINT",
                row -> row.getLong(1))
            .orElseThrow();
    String probe =
        "SELECT MAX(" + String.join(" + ", checks) + ") FROM @" + table.sqlName() + " WHERE ";
    Survey survey = new Survey(table);
    survey.search(condition -> sql.attempt(probe + condition), 0, pages);
    return survey;
  }

  /**
   * An expression that fails for a value that cannot be fetched, or that its column could not hold.
   */
  private static String check(String column, String type, boolean required) {
    String value =
        switch (type) {
          case "bytea" -> "OCTET_LENGTH(%s || ''::BYTEA)".formatted(column);
          case "character varying", "text" ->
              "LENGTH(convert_from(textsend(%s), 'UTF8'))".formatted(column);
          default -> "0";
        };
    return "COALESCE("
        + value
        + ", 0)::BIGINT"
        + (required ? " / num_nonnulls(" + column + ")" : "");
  }

  private void search(Predicate<String> reads, long from, long until) {
    if (from == until
        || reads.test("ctid >= '(%d,0)' AND ctid < '(%d,0)'".formatted(from, until))) {
      return;
    }
    if (until - from > 1) {
      search(reads, from, (from + until) / 2);
      search(reads, (from + until) / 2, until);
      return;
    }
    IntPredicate rowReads = row -> reads.test("ctid = '(%d,%d)'".formatted(from, row));
    if (!rowReads.test(Short.MAX_VALUE)) {
      bad.put(from, Set.of());
      return;
    }
    Set<Integer> rows =
        IntStream.rangeClosed(1, ROWS_PER_PAGE)
            .filter(rowReads.negate())
            .boxed()
            .collect(Collectors.toCollection(TreeSet::new));
    // A page can fail as a whole and yet give each of its rows.
    bad.put(from, rows.isEmpty() ? Set.of(0) : rows);
  }

  /** A query for all readable rows. It uses no index. */
  String readable() {
    List<String> parts = new ArrayList<>();
    long from = 0;
    for (Map.Entry<Long, Set<Integer>> page : bad.entrySet()) {
      parts.add("ctid >= '(%d,0)' AND ctid < '(%d,0)'".formatted(from, page.getKey()));
      from = page.getKey() + 1;
      if (!page.getValue().isEmpty()) {
        parts.add(
            IntStream.rangeClosed(1, ROWS_PER_PAGE)
                .filter(row -> !page.getValue().contains(row))
                .mapToObj(row -> "\"(%d,%d)\"".formatted(page.getKey(), row))
                .collect(Collectors.joining(",", "ctid = ANY('{", "}'::TID[])")));
      }
    }
    parts.add("ctid >= '(%d,0)'".formatted(from));
    return parts.stream()
        .map(part -> "SELECT * FROM @" + table.sqlName() + " WHERE " + part)
        .collect(Collectors.joining(" UNION ALL "));
  }

  List<Structure.Fault> faults() {
    return bad.entrySet().stream()
        .map(
            page ->
                new Structure.Fault(
                    (page.getValue().isEmpty() ? "" : "rows " + page.getValue() + " in ")
                        + "page "
                        + page.getKey()
                        + " of "
                        + table.sqlName(),
                    false))
        .toList();
  }
}
