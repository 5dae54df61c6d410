package dev.holdfast.persistence.internal.audit;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.internal.audit.Finding.Part;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.internal.ledger.TagTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Audits one stream's events, holding only what is damaged and the ends of what is not. */
final class EventAudit {
  /** Damaged rows past this much count as missing, which a copy repairs just the same. */
  private static final long MAX_DAMAGED_BYTES = 64 << 20;

  private static final int ROW_OVERHEAD_BYTES = 4096;

  /** Rows that each follow the one before. */
  private record Run(Link previous, long first, Link last, long firstOrdering, long lastOrdering) {
    static Run of(EventRow row) {
      return new Run(row.previous(), row.sequence(), row.link(), row.ordering(), row.ordering());
    }
  }

  private final Sql sql;
  private final Sealer sealer;
  private final Originals originals;
  private final String streamId;
  private final @Nullable Head head;
  private final List<Run> runs = new ArrayList<>();
  private final NavigableMap<Long, EventRow> unexplained = new TreeMap<>();
  private final List<EventRow> tagsToCheck = new ArrayList<>();
  private final List<Finding> findings = new ArrayList<>();
  private long damagedBytes;
  private @Nullable Link pastHead;

  /** {@code head} is null if it is missing or damaged beyond the search. */
  EventAudit(Sql sql, Sealer sealer, Originals originals, String streamId, @Nullable Head head) {
    this.sql = sql;
    this.sealer = sealer;
    this.originals = originals;
    this.streamId = streamId;
    this.head = head;
    EventTable.each(sql, EventTable.all(streamId), this::accept);
    checkTags();
    runs.sort(Comparator.comparingLong(Run::first));
    checkJoints();
    unexplained
        .values()
        .forEach(row -> findings.add(Finding.altered(row, null, head == null, null)));
  }

  List<Finding> findings() {
    return findings;
  }

  /** The last event that verifies or is proved. */
  Link last() {
    return runs.isEmpty() ? Link.ORIGIN : runs.getLast().last;
  }

  /** The last intact event that lies past the head, and so shows that the head went back. */
  Optional<Link> pastHead() {
    return Optional.ofNullable(pastHead);
  }

  private void accept(EventRow row) {
    if (sealer.verifies(row.sealed())) {
      intact(row);
      return;
    }
    damagedBytes += row.size() + ROW_OVERHEAD_BYTES;
    if (damagedBytes <= MAX_DAMAGED_BYTES || findings.size() + unexplained.size() == 0) {
      List<Finding> explained = originals.explain(row);
      explained.forEach(this::proved);
      if (explained.isEmpty()) {
        unexplained.put(row.sequence(), row);
      }
    }
  }

  private void intact(EventRow row) {
    if (head != null && (head.erased() || row.sequence() <= head.deletedTo())) {
      findings.add(Finding.foreign(row));
    } else if (head != null && row.sequence() > head.sequence()) {
      pastHead = row.link();
    } else {
      extend(row);
      tagsToCheck.add(row.withPayloads(Payload.NONE, Payload.NONE));
      if (tagsToCheck.size() == EventTable.PAGE_ROWS) {
        checkTags();
      }
    }
  }

  private void proved(Finding finding) {
    findings.add(finding);
    if (finding.original() instanceof EventRow original
        && original.streamId().equals(streamId)
        && (head == null || original.sequence() <= head.sequence())) {
      runs.add(Run.of(original));
    }
  }

  private void extend(EventRow row) {
    Run open = runs.isEmpty() ? null : runs.getLast();
    if (open != null && open.last.equals(row.previous())) {
      runs.set(
          runs.size() - 1,
          new Run(open.previous, open.first, row.link(), open.firstOrdering, row.ordering()));
    } else {
      runs.add(Run.of(row));
    }
  }

  private void checkTags() {
    Map<Long, Set<String>> indexed = TagTable.of(sql, tagsToCheck);
    for (EventRow row : tagsToCheck) {
      Set<String> tags = indexed.getOrDefault(row.ordering(), Set.of());
      if (!row.tagSet().equals(tags)) {
        findings.add(
            Finding.missing(
                streamId,
                Part.TAGS,
                row.tagSet().containsAll(tags) ? DamageKind.GAP : DamageKind.FLIP,
                row.sequence(),
                row.sequence(),
                false,
                null));
      }
    }
    tagsToCheck.clear();
  }

  private void checkJoints() {
    if (head == null && runs.isEmpty()) {
      return;
    }
    Link reached = head != null ? head.deleted() : runs.get(0).previous;
    long ordering = Long.MIN_VALUE;
    for (Run run : runs) {
      checkJoint(reached, run.previous, DamageKind.GAP, ordering, run.firstOrdering);
      reached = run.last;
      ordering = run.lastOrdering;
    }
    if (head != null) {
      checkJoint(reached, head.last(), DamageKind.LOST_TAIL, ordering, Long.MAX_VALUE);
    }
  }

  private void checkJoint(
      Link reached, Link named, DamageKind ifMissing, long afterOrdering, long beforeOrdering) {
    Link wanted = named;
    while (reached.joint(wanted) == Link.Joint.GAP && !unexplained.containsKey(wanted.sequence())) {
      Optional<Finding> stray =
          originals.strayEvent(streamId, wanted, afterOrdering, beforeOrdering);
      if (stray.isEmpty()) {
        break;
      }
      findings.add(stray.get());
      unexplained
          .values()
          .removeIf(
              row -> row.ordering() == ((EventRow) requireNonNull(stray.get().found())).ordering());
      wanted = requireNonNull(stray.get().original()).previous();
    }
    switch (reached.joint(wanted)) {
      case WHOLE -> {}
      case GAP -> hole(reached.sequence(), wanted, ifMissing);
      case BROKEN ->
          findings.add(
              new Finding(
                  streamId,
                  Part.EVENT,
                  DamageKind.BROKEN_CHAIN,
                  reached.sequence(),
                  reached.sequence(),
                  true,
                  EventTable.find(sql, streamId, reached.sequence()).orElse(null),
                  null,
                  wanted));
    }
  }

  /** Events after {@code after} and up to {@code wanted} are each damaged or missing. */
  private void hole(long after, Link wanted, DamageKind ifMissing) {
    long next = after + 1;
    NavigableMap<Long, EventRow> damaged =
        unexplained.subMap(after, false, wanted.sequence(), true);
    for (EventRow row : damaged.values()) {
      if (row.sequence() > next) {
        findings.add(
            Finding.missing(
                streamId, Part.EVENT, DamageKind.GAP, next, row.sequence() - 1, true, wanted));
      }
      findings.add(Finding.altered(row, null, true, wanted));
      next = row.sequence() + 1;
    }
    if (next <= wanted.sequence()) {
      findings.add(
          Finding.missing(streamId, Part.EVENT, ifMissing, next, wanted.sequence(), true, wanted));
    }
    damaged.clear();
  }
}
