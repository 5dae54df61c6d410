package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.persistence.internal.sql.Column;
import dev.holdfast.persistence.internal.sql.Database;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Appends to many streams in one transaction, each only if its head is unchanged and it is not
 * quarantined.
 */
public final class GroupAppend {
  private static final String NOT_HALTED =
      "NOT EXISTS (SELECT 1 FROM @holdfast_quarantine q WHERE q.persistence_id = n.persistence_id AND halted)";

  /** One look at an empty table spares a look for each stream. */
  private static final String NONE_HALTED =
      "((SELECT 1 FROM @holdfast_quarantine ORDER BY persistence_id LIMIT 1) IS NULL OR "
          + NOT_HALTED
          + ")";

  /** The other streams of a commit, and those behind it, wait for a locked head too. */
  private static final String BRIEF_WAIT =
      "(SELECT set_config('lock_timeout', '100', TRUE)) IS NOT NULL";

  /** In a select list, arrays are not first copied to a temporary table as they are in FROM. */
  private static final String UNNESTED = "UNNEST(?::%2$s[]) AS %1$s";

  private static final String HEAD_NAMES = Column.join(HeadTable.MOVING, "%s");
  private static final List<Column<Head>> HEAD_VALUES =
      HeadTable.MOVING.subList(1, HeadTable.MOVING.size());
  private static final String MOVE_HEAD =
      "UPDATE @holdfast_head n SET "
          + Column.join(HEAD_VALUES, "%s = ?")
          + " WHERE persistence_id = ? AND seal = ? AND "
          + NOT_HALTED;

  /** Setting up arrays takes the server longer than storing one event does. */
  private static final String ONE_EVENT =
      "WITH moved AS ("
          + MOVE_HEAD
          + " AND "
          + BRIEF_WAIT
          + " RETURNING 1) INSERT INTO @event_journal ("
          + Column.join(EventTable.COLUMNS, "%s")
          + ") SELECT "
          + Column.join(EventTable.COLUMNS, "?::%2$s")
          + " FROM moved";

  private static final List<String> STATEMENTS =
      List.of(
          statement(false, false),
          statement(false, true),
          statement(true, false),
          statement(true, true));

  private GroupAppend() {}

  /**
   * One stream's part: its head moves from {@code expected} to {@code next} over {@code events}.
   */
  public record Append(Head expected, Head next, List<EventRow> events) {}

  /** Returns the streams that were left unchanged. */
  public static Set<String> commit(Database database, List<Append> appends) {
    return database.writeAtOnce(sql -> {
      if (!sql.dialect().isServer()) {
        return rowByRow(sql, appends);
      }
      return isOneEvent(appends) ? oneEvent(sql, appends.get(0)) : withArrays(sql, appends);
    });
  }

  private static boolean isOneEvent(List<Append> appends) {
    Append first = appends.get(0);
    return appends.size() == 1
        && first.expected.seal() != null
        && first.events.size() == 1
        && first.events.get(0).tags() == null;
  }

  private static Set<String> oneEvent(Sql sql, Append append) {
    String id = append.next.streamId();
    List<@Nullable Object> values =
        new ArrayList<>(
            Arrays.asList(Column.values(HEAD_VALUES, append.next, id, append.expected.seal())));
    values.addAll(Arrays.asList(Column.values(EventTable.COLUMNS, append.events.get(0))));
    return sql.update(ONE_EVENT, values.toArray()) == 1 ? Set.of() : Set.of(id);
  }

  private static Set<String> rowByRow(Sql sql, List<Append> appends) {
    Set<String> lost = new HashSet<>();
    List<EventRow> events = new ArrayList<>();
    for (Append append : appends) {
      String id = append.next.streamId();
      boolean moved =
          append.expected.seal() == null
              ? QuarantineTable.halted(sql, List.of(id)).isEmpty()
                  && HeadTable.swap(sql, append.expected, append.next)
              : sql.update(
                      MOVE_HEAD,
                      Column.values(HEAD_VALUES, append.next, id, append.expected.seal()))
                  == 1;
      if (moved) {
        events.addAll(append.events);
      } else {
        lost.add(id);
      }
    }
    sql.batch(
        EventTable.INSERT,
        events.stream().map(row -> Column.values(EventTable.COLUMNS, row)).toList());
    TagTable.insert(sql, events);
    return lost;
  }

  private static Set<String> withArrays(Sql sql, List<Append> appends) {
    List<Head> heads = new ArrayList<>(appends.size());
    List<EventRow> events = new ArrayList<>(appends.size());
    byte[][] expected = new byte[appends.size()][];
    boolean newStreams = false;
    for (Append append : appends) {
      byte[] seal = append.expected.seal();
      newStreams |= seal == null;
      expected[heads.size()] = seal == null ? new byte[0] : seal;
      heads.add(append.next);
      events.addAll(append.events);
    }
    boolean tags = events.stream().anyMatch(row -> row.tags() != null);
    List<Object> arrays = new ArrayList<>();
    HeadTable.MOVING.forEach(column -> arrays.add(column.array(heads)));
    arrays.add(expected);
    EventTable.COLUMNS.forEach(column -> arrays.add(column.array(events)));
    return new HashSet<>(
        sql.list(
            STATEMENTS.get((newStreams ? 2 : 0) + (tags ? 1 : 0)),
            row -> row.getString(1),
            arrays.toArray()));
  }

  /**
   * One statement, so one round trip and no transaction that a frozen node could leave open. "IS
   * TRUE" makes the planner hash the winners first: every head is locked before any ordering is
   * drawn.
   */
  private static String statement(boolean newStreams, boolean tags) {
    String eventNames = Column.join(EventTable.COLUMNS, "%s");
    String won =
        "(persistence_id IN (SELECT * FROM moved"
            + (newStreams ? " UNION ALL SELECT * FROM created" : "")
            + "))";
    return "WITH n AS (SELECT "
        + Column.join(HeadTable.MOVING, UNNESTED)
        + ", UNNEST(?::BYTEA[]) AS expected),"
        + " moved AS (UPDATE @holdfast_head h SET "
        + Column.join(HEAD_VALUES, "%1$s = n.%1$s")
        + " FROM n WHERE h.persistence_id = n.persistence_id AND h.seal = n.expected AND "
        + BRIEF_WAIT
        + " AND "
        + NONE_HALTED
        + " RETURNING n.persistence_id),"
        + (newStreams
            ? " created AS (INSERT INTO @holdfast_head ("
                + HEAD_NAMES
                + ") SELECT "
                + HEAD_NAMES
                + " FROM n WHERE expected = '' AND "
                + NOT_HALTED
                + " ON CONFLICT DO NOTHING RETURNING persistence_id),"
            : "")
        + " stored AS (INSERT INTO @event_journal ("
        + eventNames
        + ") SELECT * FROM (SELECT "
        + Column.join(EventTable.COLUMNS, UNNESTED)
        + ") e"
        + " WHERE "
        + won
        + " IS TRUE"
        + (tags
            ? " RETURNING ordering, sealed_tags), indexed AS (INSERT INTO @event_tag (event_id, tag) SELECT ordering, UNNEST(string_to_array(sealed_tags, CHR(31))) FROM stored)"
            : ")")
        + " SELECT persistence_id FROM n WHERE "
        + won
        + " IS NOT TRUE";
  }
}
