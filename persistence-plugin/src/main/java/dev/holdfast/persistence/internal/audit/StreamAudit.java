package dev.holdfast.persistence.internal.audit;

import dev.holdfast.guard.attribution.SearchBudget;
import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.internal.audit.Finding.Part;
import dev.holdfast.persistence.internal.chain.SnapshotChains;
import dev.holdfast.persistence.internal.chain.SnapshotTie;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lists all damage in one stream. It needs a view of the tables in which that stream holds still.
 */
public final class StreamAudit {
  private final Sql sql;
  private final Sealer sealer;
  private final Originals originals;
  private final String streamId;
  private final List<Finding> findings = new ArrayList<>();
  private @Nullable Link furthest;

  private StreamAudit(Sql sql, Sealer sealer, SearchBudget budget, String streamId) {
    this.sql = sql;
    this.sealer = sealer;
    this.originals = new Originals(sql, sealer, budget);
    this.streamId = streamId;
  }

  /**
   * {@code knownEnd} is an event that the stream is known, from outside its rows, to have reached.
   */
  public static List<Finding> run(
      Sql sql, Sealer sealer, SearchBudget budget, String streamId, @Nullable Link knownEnd) {
    return new StreamAudit(sql, sealer, budget, streamId).run(knownEnd);
  }

  private List<Finding> run(@Nullable Link knownEnd) {
    Head stored = HeadTable.find(sql, streamId).orElse(null);
    Head head = stored;
    Head unprovable = null;
    if (stored != null && !sealer.verifies(stored.sealed())) {
      findings.addAll(originals.explain(stored));
      unprovable = findings.isEmpty() ? stored : null;
      head =
          findings.stream()
              .filter(finding -> finding.owner().equals(streamId) && finding.original() != null)
              .map(finding -> (Head) finding.original())
              .findFirst()
              .orElse(null);
    }
    EventAudit events = new EventAudit(sql, sealer, originals, streamId, head);
    findings.addAll(events.findings());
    if (head == null && (unprovable != null || !events.last().equals(Link.ORIGIN))) {
      lostHead(unprovable, events.last());
      return findings;
    }
    Head effective = head == null ? Head.unborn(streamId) : head;
    events.pastHead().ifPresent(this::sawPastHead);
    auditSnapshots(effective);
    if (knownEnd != null && !effective.erased() && !hasReached(effective, knownEnd)) {
      sawPastHead(knownEnd);
    }
    if (furthest != null) {
      findings.add(
          new Finding(
              streamId,
              Part.HEAD,
              DamageKind.ROLLBACK,
              Math.min(effective.sequence() + 1, furthest.sequence()),
              furthest.sequence(),
              true,
              head,
              null,
              furthest));
    }
    return findings;
  }

  private void lostHead(@Nullable Head damaged, Link lastEvent) {
    if (damaged != null) {
      findings.add(Finding.altered(damaged, null, true, lastEvent));
    } else {
      findings.add(
          originals
              .strayHead(streamId, lastEvent)
              .orElseGet(() ->
                  Finding.missing(streamId, Part.HEAD, DamageKind.GAP, 0, 0, true, lastEvent)));
    }
  }

  private boolean hasReached(Head head, Link knownEnd) {
    if (knownEnd.sequence() > head.sequence()) {
      return false;
    }
    // Where events are damaged they cannot tell, and the audit after their repair will.
    return knownEnd.sequence() < head.deletedTo()
        || haltsAlready()
        || SnapshotTie.at(sql, head, knownEnd.sequence()).equals(knownEnd);
  }

  private boolean haltsAlready() {
    return findings.stream()
        .anyMatch(finding -> finding.halts() && finding.owner().equals(streamId));
  }

  private void sawPastHead(Link link) {
    if (furthest == null || link.sequence() > furthest.sequence()) {
      furthest = link;
    }
  }

  private void auditSnapshots(Head head) {
    boolean eventsAreWhole = !haltsAlready();
    List<Finding> found = new ArrayList<>();
    List<SnapshotInfo> intact = new ArrayList<>();
    Set<Long> known = new HashSet<>();
    for (SnapshotTable.Entry entry : SnapshotTable.index(sql, streamId)) {
      for (SnapshotRow row :
          SnapshotTable.find(sql, streamId, entry.sequence()).stream().toList()) {
        if (!sealer.verifies(row.sealed())) {
          List<Finding> explained = originals.explain(row);
          found.addAll(
              explained.isEmpty() ? List.of(Finding.altered(row, null, false, null)) : explained);
          explained.stream()
              .filter(finding -> finding.owner().equals(streamId))
              .forEach(finding -> known.add(finding.first()));
        } else if (!head.erased() && row.isTied() && row.sequence() > head.sequence()) {
          sawPastHead(row.previous());
        } else if (eventsAreWhole && !SnapshotTie.holds(sql, head, row)) {
          found.add(Finding.foreign(row));
        } else {
          intact.add(row.info());
        }
        known.add(row.sequence());
      }
    }
    for (SnapshotInfo info : intact) {
      Long parent = info.parent();
      if (parent != null && known.add(parent)) {
        found.add(
            Finding.missing(streamId, Part.SNAPSHOT, DamageKind.GAP, parent, parent, false, null));
      }
    }
    boolean critical = furthest == null && !new SnapshotChains(intact).covers(head, Set.of());
    if (critical && found.stream().noneMatch(finding -> finding.owner().equals(streamId))) {
      found.add(
          Finding.missing(
              streamId,
              Part.SNAPSHOT,
              DamageKind.GAP,
              head.deletedTo(),
              head.deletedTo(),
              true,
              null));
    }
    found.forEach(finding ->
        findings.add(critical && finding.owner().equals(streamId) ? finding.halting() : finding));
  }
}
