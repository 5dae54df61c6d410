package dev.holdfast.persistence.internal.sql;

import dev.holdfast.guard.seal.Sealed;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Which pages and rows of a PostgreSQL table cannot be read, and how to read the rest. */
final class Survey {
  /** No page of 8 kB holds more rows. */
  private static final List<Integer> ALL_ROWS = IntStream.rangeClosed(1, 291).boxed().toList();

  private static final int NO_ROW = Short.MAX_VALUE;

  /** Divides by zero for a value that is held in its row, and claims a length that no page has. */
  private static String lengthCheck(String column, String longest) {
    return "1 / (OCTET_LENGTH(%1$s) >= 0 AND pg_column_size(%1$s) <= GREATEST(8192, %2$s))::INTEGER"
        .formatted(column, longest);
  }

  /**
   * A length that is wrong by little shifts the columns after it, past the end of the row. The seal
   * comes last and has one size, so it shows that. One that is merely cut short still begins with
   * its version.
   */
  private static final String SEAL_CHECK =
      "1 / (CASE WHEN OCTET_LENGTH(seal) BETWEEN 1 AND %1$d - 1 THEN get_byte(seal, 0) = 1 ELSE OCTET_LENGTH(seal) IN (0, %1$d) END)::INTEGER"
          .formatted(Sealed.SEAL_BYTES);

  private static final int PAGES_PER_STEP = 1024;

  private record Attribute(
      String name, String type, boolean required, boolean varies, boolean bounded) {}

  private final Table table;
  private volatile boolean dangerous;

  /** By page, its bad rows. With none, the page itself is bad. */
  private final SortedMap<Long, Set<Integer>> bad = new TreeMap<>();

  private Survey(Table table) {
    this.table = table;
  }

  /** Reads every value of every row, and halves each range of pages in which that fails. */
  static Survey of(Sql sql, Table table) {
    String name = "'@" + table.sqlName() + "'::regclass";
    List<Attribute> columns =
        sql.list(
            "SELECT quote_ident(attname), atttypid::regtype::text, attnotnull, attlen = -1, atttypmod BETWEEN 0 AND 2000 FROM pg_attribute WHERE attrelid = "
                + name
                + " AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
            row ->
                new Attribute(
                    row.getString(1),
                    row.getString(2),
                    row.getBoolean(3),
                    row.getBoolean(4),
                    row.getBoolean(5)));
    // A damaged length can crash the server that follows it, so each is checked before the next
    // column is touched.
    List<String> sizes =
        columns.stream()
            .filter(Attribute::varies)
            .map(column ->
                column.name.equals("seal")
                    ? SEAL_CHECK
                    : lengthCheck(
                        column.name, column.bounded ? "0" : "OCTET_LENGTH(" + column.name + ")"))
            .toList();
    // A row whose header counts no columns raises no error, and gives nulls that no reader expects.
    List<String> safety =
        Stream.concat(
                sizes.stream(),
                columns.stream()
                    .filter(column -> column.required && column.varies)
                    .limit(1)
                    .map(column -> "1 / num_nonnulls(" + column.name + ")"))
            .toList();
    String values =
        columns.stream()
            .map(column -> check(column.name, column.type, column.required))
            .collect(Collectors.joining(" + "));
    BiPredicate<List<String>, String> passes =
        (checks, rows) ->
            checks.isEmpty()
                || sql.attempt(
                    checks.stream()
                        .map(check ->
                            "SELECT MAX(" + check + ") FROM @" + table.sqlName() + " WHERE " + rows)
                        .collect(Collectors.joining("; ")),
                    Sql.BAD_VALUE);
    List<String> all = Stream.concat(safety.stream(), Stream.of(values)).toList();
    Survey survey = new Survey(table);
    steps(sql, table)
        .forEach(
            pages -> survey.search(rows -> passes.test(all, rows), pages.from(), pages.until()));
    survey.dangerous =
        survey.bad.entrySet().stream()
            .anyMatch(page ->
                !page.getValue().isEmpty()
                    && !passes.test(safety, rows(page.getKey(), page.getValue())));
    return survey;
  }

  /** The table in pieces that stay in the server's memory while each is read several times. */
  static Stream<Pages> steps(Sql sql, Table table) {
    long pages = Pages.count(sql, table);
    return LongStream.iterate(0, from -> from < pages, from -> from + PAGES_PER_STEP)
        .mapToObj(from -> new Pages(from, Math.min(pages, from + PAGES_PER_STEP)));
  }

  /**
   * Whether a query that meets one of its bad rows could crash the server or mislead its reader,
   * and not merely fail.
   */
  boolean isDangerous() {
    return dangerous;
  }

  /** Keeps queries off the table's indexes for as long as this survey is used. */
  void distrustIndexes() {
    dangerous = true;
  }

  /**
   * An expression that fails for a value that cannot be fetched, or that its column could not hold.
   */
  private static String check(String column, String type, boolean required) {
    String value =
        switch (type) {
          case "bytea" -> "OCTET_LENGTH(%s || ''::BYTEA)".formatted(column);
          // A row whose key is not text could never be addressed. Other columns are left to the
          // seal.
          case "character varying", "text" ->
              (column.matches("persistence_id|tag")
                      ? "LENGTH(convert_from(textsend(%s), 'UTF8'))"
                      : "OCTET_LENGTH(%s || '')")
                  .formatted(column);
          default -> "0";
        };
    return "COALESCE("
        + value
        + ", 0)::BIGINT"
        + (required ? " / num_nonnulls(" + column + ")" : "");
  }

  private void search(Predicate<String> reads, long from, long until) {
    if (reads.test(new Pages(from, until).condition())) {
      return;
    }
    if (until - from > 1) {
      search(reads, from, (from + until) / 2);
      search(reads, (from + until) / 2, until);
      return;
    }
    if (!reads.test(rows(from, List.of(NO_ROW)))) {
      bad.put(from, Set.of());
      return;
    }
    Set<Integer> rows = new TreeSet<>();
    searchRows(reads, from, ALL_ROWS, rows);
    // A page can fail as a whole and yet give each of its rows.
    bad.put(from, rows.isEmpty() ? Set.of(0) : rows);
  }

  private static void searchRows(
      Predicate<String> reads, long page, List<Integer> rows, Set<Integer> found) {
    if (reads.test(rows(page, rows))) {
      return;
    }
    if (rows.size() == 1) {
      found.addAll(rows);
      return;
    }
    searchRows(reads, page, rows.subList(0, rows.size() / 2), found);
    searchRows(reads, page, rows.subList(rows.size() / 2, rows.size()), found);
  }

  /** A condition under which the server touches no other row. */
  private static String rows(long page, Collection<Integer> rows) {
    return rows.stream()
        .map(row -> "\"(%d,%d)\"".formatted(page, row))
        .collect(Collectors.joining(",", "ctid = ANY('{", "}'::TID[])"));
  }

  /** A query for all readable rows. It uses no index. */
  String readable() {
    List<String> parts = new ArrayList<>();
    long from = 0;
    for (Map.Entry<Long, Set<Integer>> page : bad.entrySet()) {
      parts.add(new Pages(from, page.getKey()).condition());
      from = page.getKey() + 1;
      if (!page.getValue().isEmpty()) {
        parts.add(
            rows(
                page.getKey(),
                ALL_ROWS.stream().filter(row -> !page.getValue().contains(row)).toList()));
      }
    }
    parts.add("ctid >= '(%d,0)'".formatted(from));
    return parts.stream()
        .map(part -> "SELECT * FROM @" + table.sqlName() + " WHERE " + part)
        .collect(Collectors.joining(" UNION ALL "));
  }

  List<Structure.Fault> faults() {
    return bad.entrySet().stream()
        .map(page ->
            new Structure.Fault(
                (page.getValue().isEmpty() ? "" : "rows " + page.getValue() + " in ")
                    + "page "
                    + page.getKey()
                    + " of "
                    + table.sqlName(),
                Structure.Kind.ROWS))
        .toList();
  }
}
