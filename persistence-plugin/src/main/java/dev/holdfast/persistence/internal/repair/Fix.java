package dev.holdfast.persistence.internal.repair;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.SealedRow;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.ledger.TagTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What to do about one finding.
 *
 * @param rows what to store; the damaged row is removed first
 */
record Fix(Finding finding, List<? extends SealedRow> rows, Outcome outcome, String source) {

  /** The compare of the compare-and-set: whether the damage is still as the audit saw it. */
  boolean stillApplies(Sql sql) {
    SealedRow found = finding.found();
    if (found != null) {
      return stored(sql, found).filter(now -> now.sealed().equals(found.sealed())).isPresent();
    }
    return rows.isEmpty()
        || stored(sql, rows.get(0))
            .filter(now -> now.sealed().equals(rows.get(0).sealed()))
            .isEmpty();
  }

  void removeDamage(Sql sql) {
    SealedRow found = finding.found();
    if (found instanceof EventRow) {
      EventTable.delete(
          sql, new EventTable.Range(found.streamId(), found.sequence(), found.sequence()));
    } else if (found instanceof SnapshotRow) {
      SnapshotTable.delete(sql, found.streamId(), found.sequence());
    } else if (found instanceof Head && !found.streamId().equals(finding.owner())) {
      HeadTable.delete(sql, found.streamId());
    }
    if (finding.part() == Finding.Part.SNAPSHOT && outcome == Outcome.SET_ASIDE) {
      removeOrphanedDeltas(sql);
    }
  }

  void store(Sql sql) {
    for (SealedRow row : rows) {
      if (row instanceof EventRow event) {
        EventTable.delete(
            sql, new EventTable.Range(event.streamId(), event.sequence(), event.sequence()));
        EventTable.insertRestored(
            sql,
            finding.found() instanceof EventRow damaged && damaged.sequence() == event.sequence()
                ? event.withOrdering(damaged.ordering())
                : event);
      } else if (row instanceof SnapshotRow snapshot) {
        SnapshotTable.put(sql, snapshot);
      } else if (row instanceof Head head) {
        HeadTable.put(sql, head);
      }
    }
    if (finding.part() == Finding.Part.TAGS) {
      EventTable.find(sql, finding.owner(), finding.first())
          .ifPresent(row -> TagTable.reindex(sql, row));
    }
  }

  Receipt receipt(long verifiedAt, String node) {
    SealedRow truth =
        outcome != Outcome.REPAIRED
            ? null
            : rows.stream()
                .filter(row -> row instanceof Head || row.sequence() == finding.last())
                .findFirst()
                .orElse(null);
    return finding.receipt(truth, verifiedAt, node, outcome, source);
  }

  private void removeOrphanedDeltas(Sql sql) {
    Set<Long> gone = new HashSet<>(Set.of(finding.first()));
    for (SnapshotTable.Entry entry : SnapshotTable.index(sql, finding.owner())) {
      if (entry.info().parent() != null && gone.contains(entry.info().parent())) {
        gone.add(entry.sequence());
        SnapshotTable.delete(sql, finding.owner(), entry.sequence());
      }
    }
  }

  private static Optional<? extends SealedRow> stored(Sql sql, SealedRow like) {
    if (like instanceof EventRow) {
      return EventTable.find(sql, like.streamId(), like.sequence());
    }
    return like instanceof Head
        ? HeadTable.find(sql, like.streamId())
        : SnapshotTable.find(sql, like.streamId(), like.sequence());
  }
}
