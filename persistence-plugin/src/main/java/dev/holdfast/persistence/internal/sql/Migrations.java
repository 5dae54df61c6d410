package dev.holdfast.persistence.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.StoreLocation;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Brings a schema to the version that this release uses. Each script can be run again, because H2
 * commits DDL statement by statement, and ends by recording its version.
 */
public final class Migrations {
  public static final int CURRENT = 2;

  /** The oldest version that can be read as it is, such as a backup's. */
  public static final int READABLE = 1;

  private static final String CREATE_SCHEMA = "CREATE SCHEMA IF NOT EXISTS @";

  private Migrations() {}

  /** The schema's version, 0 if it has no Holdfast tables. */
  public static int version(Database database) {
    Optional<Integer> noted =
        database
            .read(sql -> sql.dialect().note(sql, Table.HOLDFAST_SCHEMA))
            .filter(note -> note.matches("\\d{1,9}"))
            .map(Integer::valueOf);
    // A damaged row breaks the run of numbers, and a lost one shortens it.
    String listed =
        noted.isPresent()
            ? "CASE WHEN MAX(version) = COUNT(*) THEN MAX(version) END"
            : "MAX(version)";
    return Math.max(
        noted.orElse(0), number(database, "SELECT " + listed + " FROM @holdfast_schema").orElse(0));
  }

  /** Whether the table lists each version up to the store's, and no other. */
  public static boolean areListed(Database database) {
    return database
        .read(sql ->
            sql.list("SELECT version FROM @holdfast_schema ORDER BY version", row -> row.getInt(1)))
        .equals(IntStream.rangeClosed(1, version(database)).boxed().toList());
  }

  public static void listAgain(Sql sql) {
    sql.update("DELETE FROM @holdfast_schema");
    IntStream.rangeClosed(1, CURRENT)
        .forEach(version -> sql.update("INSERT INTO @holdfast_schema VALUES (?)", version));
  }

  /** Whether the stock plugin's tables hold anything. */
  public static boolean holdsRecords(Database database) {
    return Stream.of("@event_journal", "@snapshot")
        .anyMatch(table -> number(database, "SELECT 1 FROM " + table + " LIMIT 1").isPresent());
  }

  public static void apply(Database database, int from) {
    database.change(sql -> {
      sql.dialect().lockForMigration(sql);
      String schema = sql.dialect().schema();
      if (!schema.isEmpty()
          && sql.first(
                  "SELECT 1 FROM INFORMATION_SCHEMA.SCHEMATA WHERE SCHEMA_NAME = ?",
                  row -> true,
                  schema)
              .isEmpty()) {
        sql.update(CREATE_SCHEMA);
      }
      for (int version = from + 1; version <= CURRENT; version++) {
        statements(sql.dialect().name(), version).forEach(sql::update);
      }
    });
  }

  /** All scripts for {@code location}'s database as one, for an administrator to apply. */
  public static String script(StoreLocation location) {
    Dialect dialect = Database.dialectOf(location.url(), location);
    return Stream.concat(
            dialect.schema().isEmpty() ? Stream.empty() : Stream.of(CREATE_SCHEMA),
            IntStream.rangeClosed(1, CURRENT)
                .boxed()
                .flatMap(version -> statements(dialect.name(), version).stream()))
        .map(statement -> dialect.translate(statement) + ";\n")
        .collect(Collectors.joining());
  }

  private static List<String> statements(String dialect, int version) {
    try (InputStream script =
        Migrations.class.getResourceAsStream(
            "/holdfast/schema/" + dialect + "/V" + version + ".sql")) {
      String text =
          new String(requireNonNull(script).readAllBytes(), UTF_8).replaceAll("--.*\\R", "");
      return Pattern.compile(";")
          .splitAsStream(text)
          .map(String::strip)
          .filter(s -> !s.isEmpty())
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Optional<Integer> number(Database database, String query) {
    try {
      return database.read(sql -> sql.first(query, row -> row.getInt(1)));
    } catch (RefusedStatementException e) {
      if (e.reason() == RefusedStatementException.Reason.MISSING_TABLE
          || e.reason() == RefusedStatementException.Reason.UNREADABLE) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
