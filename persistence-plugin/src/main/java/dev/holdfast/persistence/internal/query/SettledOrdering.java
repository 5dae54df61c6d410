package dev.holdfast.persistence.internal.query;

import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.sql.Database;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * The ordering up to which no event can still appear. Orderings are drawn before their commit, so a
 * later one can be visible first. It waits for the transactions that were writing, however long.
 */
final class SettledOrdering {
  private static final int LOOKS = 10;
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  private long settled;
  private long candidate;
  private Set<String> writers = Set.of();

  /** {@code seen} is an ordering that was stored once, though its event may since be deleted. */
  synchronized long advance(Database database, long seen) {
    if (writers.isEmpty()) {
      long last = Math.max(seen, database.read(EventTable::maxOrdering));
      // Whoever drew a lower ordering had locked the table by then.
      writers = last == settled ? Set.of() : writing(database);
      candidate = last;
    }
    for (int look = 0; look < LOOKS && !writers.isEmpty(); look++) {
      LockSupport.parkNanos(PAUSE_NANOS);
      writers = writing(database).stream().filter(writers::contains).collect(Collectors.toSet());
    }
    settled = writers.isEmpty() ? candidate : settled;
    return settled;
  }

  private static Set<String> writing(Database database) {
    return database.read(sql -> sql.dialect().journalWriters(sql));
  }
}
