package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.internal.sql.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The SQL of {@code holdfast_quarantine}: the supervisor's work list, which appends also check. */
public final class QuarantineTable {
  private static final String SELECT =
      "SELECT persistence_id, halted, damage, since, verified_at, witness_sequence, witness_hash FROM @holdfast_quarantine ";

  private QuarantineTable() {}

  /**
   * A stream with damage.
   *
   * @param halted false when only regenerable records are damaged, and the stream carries on
   * @param verifiedAt when the last full scrub before the discovery began; 0 for never
   * @param knownEnd an event that the stream is known to have reached
   */
  public record Entry(
      String streamId,
      boolean halted,
      String damage,
      long since,
      long verifiedAt,
      @Nullable Link knownEnd) {}

  public static Optional<Entry> find(Sql sql, String streamId) {
    return sql.first(SELECT + "WHERE persistence_id = ?", QuarantineTable::read, streamId);
  }

  /** Reads an entry, and holds off every other repair of its stream until the transaction ends. */
  public static Optional<Entry> lock(Sql sql, String streamId) {
    return sql.first(
        SELECT + "WHERE persistence_id = ? FOR UPDATE", QuarantineTable::read, streamId);
  }

  /** The damage of each halted stream among {@code streamIds}. */
  public static Map<String, String> halted(Sql sql, Collection<String> streamIds) {
    return sql
        .list(
            SELECT + "WHERE persistence_id = ANY(?) AND halted",
            QuarantineTable::read,
            (Object) streamIds.toArray(String[]::new))
        .stream()
        .collect(Collectors.toMap(Entry::streamId, Entry::damage));
  }

  public static List<Entry> page(Sql sql, String after, int limit, boolean haltedOnly) {
    return sql.list(
        SELECT
            + "WHERE persistence_id > ?"
            + (haltedOnly ? " AND halted" : "")
            + " ORDER BY persistence_id LIMIT ?",
        QuarantineTable::read,
        after,
        limit);
  }

  /** Streams whose next attempt at repair is due. */
  public static List<String> due(Sql sql, long now, int limit) {
    return sql.list(
        "SELECT persistence_id FROM @holdfast_quarantine WHERE next_attempt <= ? ORDER BY next_attempt LIMIT ?",
        row -> row.getString(1),
        now,
        limit);
  }

  public static void put(Sql sql, Entry entry, long nextAttempt) {
    Link knownEnd = entry.knownEnd;
    @Nullable Object[] values = {
      entry.halted,
      entry.damage,
      entry.since,
      entry.verifiedAt,
      knownEnd == null ? null : knownEnd.sequence(),
      knownEnd == null ? null : knownEnd.hash().bytes(),
      nextAttempt,
      entry.streamId
    };
    if (sql.update(
            "UPDATE @holdfast_quarantine SET halted = ?, damage = ?, since = ?, verified_at = ?, witness_sequence = ?, witness_hash = ?, next_attempt = ? WHERE persistence_id = ?",
            values)
        == 0) {
      sql.update(
          "INSERT INTO @holdfast_quarantine (halted, damage, since, verified_at, witness_sequence, witness_hash, next_attempt, persistence_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
          values);
    }
  }

  public static void delete(Sql sql, String streamId) {
    sql.update("DELETE FROM @holdfast_quarantine WHERE persistence_id = ?", streamId);
  }

  private static Entry read(ResultSet row) throws SQLException {
    byte[] hash = row.getBytes(7);
    Link knownEnd =
        hash == null || hash.length != Hash.BYTES
            ? null
            : new Link(row.getLong(6), Hash.read(hash, 0));
    return new Entry(
        row.getString(1),
        row.getBoolean(2),
        row.getString(3),
        row.getLong(4),
        row.getLong(5),
        knownEnd);
  }
}
