package dev.holdfast.persistence.internal.sql;

/** A range of the pages of a PostgreSQL table. */
public record Pages(long from, long until) {

  public static long count(Sql sql, Table table) {
    return sql.first(
            "SELECT pg_relation_size('@"
                + table.sqlName()
                + "') / current_setting('block_size')::BIGINT",
            row -> row.getLong(1))
        .orElseThrow();
  }

  /**
   * Selects their rows. Each range gives another text, so keep it from statements that are
   * remembered.
   */
  String condition() {
    return "ctid >= '(%d,0)' AND ctid < '(%d,0)'".formatted(from, until);
  }
}
