package dev.holdfast.persistence.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs a query again without the pages and rows that PostgreSQL cannot read. Their records then
 * look missing, which halts their own streams and no other.
 */
final class ReadAround {
  private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(10);

  private record Surveyed(Survey survey, long file, long at) {}

  private final Map<Table, Surveyed> surveys = new ConcurrentHashMap<>();

  /**
   * {@code query} with each table that it names replaced by its readable rows, unless it {@link
   * Sql#NEEDS_ALL_ROWS}.
   */
  Optional<String> rewrite(Sql sql, String query, boolean surveyAgain) {
    if (!query.startsWith("SELECT")) {
      return Optional.empty();
    }
    List<String> shadows = new ArrayList<>();
    String rest = query;
    for (Table table : Table.values()) {
      Matcher use = Pattern.compile("(?<= )@" + table.sqlName() + "\\b").matcher(rest);
      if (use.find()) {
        rest = use.replaceAll("readable_" + table.sqlName());
        shadows.add(
            "readable_"
                + table.sqlName()
                + " AS MATERIALIZED ("
                + survey(sql, table, surveyAgain).readable()
                + ")");
      }
    }
    return shadows.isEmpty()
        ? Optional.empty()
        : Optional.of("WITH " + String.join(", ", shadows) + " " + rest);
  }

  /** Whether {@code query} must not even be tried as it is. */
  boolean isDangerous(String query) {
    return !surveys.isEmpty()
        && surveys.entrySet().stream()
            .anyMatch(known ->
                known.getValue().survey.isDangerous()
                    && query.contains(" @" + known.getKey().sqlName()));
  }

  void forget(Table table) {
    surveys.remove(table);
  }

  Survey survey(Sql sql, Table table, boolean again) {
    long file =
        sql.first("SELECT pg_relation_filenode('@" + table.sqlName() + "')", row -> row.getLong(1))
            .orElseThrow();
    Surveyed known = surveys.get(table);
    if (again
        || known == null
        || known.file != file
        || (!known.survey.isDangerous() && System.nanoTime() - known.at > FRESH_NANOS)) {
      known = new Surveyed(Survey.of(sql, table), file, System.nanoTime());
      surveys.put(table, known);
    }
    return known.survey;
  }
}
