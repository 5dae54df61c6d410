package dev.holdfast.persistence.internal.repair;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.audit.Rows;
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
      return Rows.inPlaceOf(sql, found)
          .filter(now -> now.sealed().equals(found.sealed()))
          .isPresent();
    }
    return rows.isEmpty()
        || Rows.inPlaceOf(sql, rows.get(0))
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
    } else if (found instanceof Head && finding.isStray()) {
      HeadTable.delete(sql, found.streamId());
    }
    if (finding.part() == Finding.Part.SNAPSHOT
        && outcome == Outcome.SET_ASIDE
        && !finding.isStray()) {
      removeOrphanedDeltas(sql);
    }
  }

  void store(Sql sql) {
    for (SealedRow row : rows) {
      if (row instanceof EventRow event) {
        EventTable.delete(
            sql, new EventTable.Range(event.streamId(), event.sequence(), event.sequence()));
        insert(
            sql,
            finding.original() == null
                    && finding.found() instanceof EventRow damaged
                    && damaged.sequence() == event.sequence()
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

  private static void insert(Sql sql, EventRow event) {
    // A mirror holds orderings that it never handed out, so one drawn there would already be taken.
    if (EventTable.maxOrdering(sql) > sql.dialect().lastOrdering(sql)) {
      EventTable.insertCopies(sql, List.of(event));
    } else {
      EventTable.insertRestored(sql, event);
    }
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
}
