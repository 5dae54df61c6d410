package dev.holdfast.persistence.internal.audit;

import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.SealedRow;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.Optional;

/** The place of a row, whichever table it is in. */
public final class Rows {
  private Rows() {}

  /** What is stored under the key of {@code row}. */
  public static Optional<? extends SealedRow> inPlaceOf(Sql sql, SealedRow row) {
    if (row instanceof EventRow) {
      return EventTable.find(sql, row.streamId(), row.sequence());
    }
    return row instanceof Head
        ? HeadTable.find(sql, row.streamId())
        : SnapshotTable.find(sql, row.streamId(), row.sequence());
  }

  /** The content of {@code row} under the key of {@code place}, which is of the same kind. */
  static SealedRow movedTo(SealedRow row, SealedRow place) {
    if (row instanceof EventRow event) {
      return event
          .withKey(place.streamId(), place.sequence())
          .withOrdering(((EventRow) place).ordering());
    }
    if (row instanceof SnapshotRow snapshot) {
      return new SnapshotRow(
          place.streamId(),
          place.sequence(),
          snapshot.timestamp(),
          snapshot.parent(),
          snapshot.state(),
          snapshot.metadata(),
          snapshot.seal());
    }
    return ((Head) row).withKey(place.streamId());
  }
}
