package dev.holdfast.persistence.internal.lease;

import dev.holdfast.persistence.internal.sql.Database;
import dev.holdfast.persistence.internal.sql.Sql;
import dev.holdfast.persistence.spi.Shares;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** The SQL of {@code holdfast_share}, on a database that many processes share. */
public final class ShareTable implements Shares {
  /**
   * The first half of an advisory lock's key, which sets these locks apart from the application's.
   */
  private static final int LOCKS = 0x486f6c64;

  private static final String LIVE =
      Sql.NEEDS_ALL_ROWS
          + "SELECT name, places, held, CASE WHEN renewed_at + 1000 > "
          + LeaseTable.NOW
          + " THEN waiting ELSE 0 END, waiting_since FROM @holdfast_share WHERE "
          + LeaseTable.UNEXPIRED;

  private final Database database;

  public ShareTable(Database database) {
    this.database = database;
  }

  @Override
  public void update(
      String limit, long process, Duration lasts, Function<List<Share>, Share> decide) {
    database.change(sql -> {
      sql.update("SELECT pg_advisory_xact_lock(?, ?)", LOCKS, limit.hashCode());
      sql.update(
          "DELETE FROM @holdfast_share WHERE name = ? AND (process = ? OR NOT "
              + LeaseTable.UNEXPIRED
              + ")",
          limit,
          process);
      Share own = decide.apply(sql.list(LIVE + " AND name = ?", ShareTable::read, limit));
      if (own.held() > 0 || own.waiting() > 0) {
        sql.update(
            "INSERT INTO @holdfast_share VALUES (?, ?, " + LeaseTable.NOW + ", ?, ?, ?, ?, ?)",
            limit,
            process,
            lasts.toMillis(),
            own.places(),
            own.held(),
            own.waiting(),
            own.waitingSince());
      }
    });
  }

  @Override
  public List<Share> all() {
    return database.read(sql -> sql.list(LIVE, ShareTable::read));
  }

  private static Share read(ResultSet row) throws SQLException {
    return new Share(row.getString(1), row.getInt(2), row.getInt(3), row.getInt(4), row.getLong(5));
  }
}
