package dev.holdfast.persistence.internal.chain;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.sql.Sql;

/** The tie between a snapshot and the event that it reflects. */
public final class SnapshotTie {
  private SnapshotTie() {}

  /** What to tie a new snapshot to. Pekko also allows a snapshot where there is no event. */
  public static Link at(Sql sql, Head head, long sequence) {
    if (sequence == head.sequence()) {
      return head.last();
    }
    if (sequence == head.deletedTo()) {
      return head.deleted();
    }
    // Unverified, but a wrong claim can only make the snapshot look foreign, and be rebuilt.
    return EventTable.claimedLink(sql, head.streamId(), sequence).orElse(Link.ORIGIN);
  }

  /** Whether a verified snapshot belongs to the history that {@code head} ends. */
  public static boolean holds(Sql sql, Head head, SnapshotRow row) {
    return !head.erased()
        && (!row.isTied()
            || row.sequence() < head.deletedTo()
            || row.previous().equals(at(sql, head, row.sequence())));
  }
}
