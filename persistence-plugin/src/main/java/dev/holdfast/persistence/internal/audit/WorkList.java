package dev.holdfast.persistence.internal.audit;

import dev.holdfast.guard.attribution.SearchBudget;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lists damaged streams for the supervisor. It halts a stream only if its entry is still the one
 * that the audit saw. Every repair changes the entry, so findings that one has overtaken halt
 * nothing.
 */
final class WorkList {
  /** How long the supervisor leaves a stream to the reader that is about to halt it. */
  private static final long CONFIRMING_MILLIS = 2_000;

  /** A stream's damage, and the entries of the streams that it concerns, as of one moment. */
  record Audit(
      String streamId,
      @Nullable Link knownEnd,
      List<Finding> findings,
      Map<String, QuarantineTable.Entry> entries) {}

  private enum Listing {
    NEWLY_HALTED,
    LISTED,
    UNCONFIRMED
  }

  private final Ledger ledger;
  private final Observer observer;

  WorkList(Ledger ledger, Observer observer) {
    this.ledger = ledger;
    this.observer = observer;
  }

  Audit audit(String streamId, @Nullable Link knownEnd, SearchBudget budget) {
    return ledger
        .database()
        .readFrozen(sql -> {
          Map<String, QuarantineTable.Entry> entries = new HashMap<>();
          Function<String, QuarantineTable.@Nullable Entry> find =
              id -> QuarantineTable.find(sql, id).orElse(null);
          Link end = furthest(knownEnd, entries.computeIfAbsent(streamId, find));
          List<Finding> findings = StreamAudit.run(sql, ledger.sealer(), budget, streamId, end);
          otherOwners(streamId, findings).forEach(owner -> entries.computeIfAbsent(owner, find));
          return new Audit(streamId, knownEnd, findings, entries);
        });
  }

  /** False if another audit must confirm the findings before they halt a stream. */
  boolean add(Audit audit) {
    if (audit.findings.isEmpty() || !ledger.database().isWritable()) {
      return true;
    }
    // The audited stream is listed even if it only holds another's stray: its audit finds that.
    boolean confirmed = add(audit, audit.streamId, audit.knownEnd) != Listing.UNCONFIRMED;
    for (String owner : otherOwners(audit.streamId, audit.findings)) {
      confirmed &= add(audit, owner, null) != Listing.UNCONFIRMED;
    }
    return confirmed;
  }

  private Listing add(Audit audit, String streamId, @Nullable Link knownEnd) {
    Optional<Finding> halting = Inspector.firstHalting(streamId, audit.findings);
    String damage = describe(halting.orElse(audit.findings.getFirst()));
    try {
      Listing listing =
          ledger
              .database()
              .write(sql -> {
                QuarantineTable.Entry listed = QuarantineTable.lock(sql, streamId).orElse(null);
                boolean toHalt = halting.isPresent() && (listed == null || !listed.halted());
                if (toHalt && !Objects.equals(audit.entries.get(streamId), listed)) {
                  return Listing.UNCONFIRMED;
                }
                Link end = furthest(knownEnd, listed);
                if (listed == null) {
                  long now = System.currentTimeMillis();
                  QuarantineTable.Entry entry =
                      new QuarantineTable.Entry(
                          streamId, false, damage, now, verifiedAt(sql, streamId), end);
                  QuarantineTable.put(sql, entry, toHalt ? now + CONFIRMING_MILLIS : 0);
                  return toHalt ? Listing.UNCONFIRMED : Listing.LISTED;
                }
                if (toHalt || !Objects.equals(end, listed.knownEnd())) {
                  boolean halted = toHalt || listed.halted();
                  QuarantineTable.put(
                      sql,
                      new QuarantineTable.Entry(
                          streamId, halted, damage, listed.since(), listed.verifiedAt(), end),
                      0);
                }
                return toHalt ? Listing.NEWLY_HALTED : Listing.LISTED;
              });
      if (listing == Listing.NEWLY_HALTED) {
        observer.publish(new IntegrityEvent.Quarantined(streamId, damage));
      }
      return listing;
    } catch (RefusedStatementException e) {
      return switch (e.reason()) {
        // Another reader listed it at the same moment.
        case DUPLICATE_KEY -> halting.isPresent() ? Listing.UNCONFIRMED : Listing.LISTED;
        // A repair holds its entry, and halts the stream if it must.
        case CONTENDED -> Listing.LISTED;
        default -> throw e;
      };
    }
  }

  String describe(Finding finding) {
    return finding.receipt(finding.original(), 0, observer.node(), Outcome.DETECTED, "").summary();
  }

  static long verifiedAt(Sql sql, String streamId) {
    return QuarantineTable.find(sql, streamId)
        .map(QuarantineTable.Entry::verifiedAt)
        .orElseGet(() -> StoreTable.scrub(sql).verifiedAt());
  }

  private static List<String> otherOwners(String streamId, List<Finding> findings) {
    return findings.stream()
        .map(Finding::owner)
        .filter(owner -> !owner.equals(streamId))
        .distinct()
        .toList();
  }

  private static @Nullable Link furthest(
      @Nullable Link known, QuarantineTable.@Nullable Entry listed) {
    Link other = listed == null ? null : listed.knownEnd();
    return known == null || (other != null && other.sequence() >= known.sequence()) ? other : known;
  }
}
