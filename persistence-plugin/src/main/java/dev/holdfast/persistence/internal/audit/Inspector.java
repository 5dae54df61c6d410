package dev.holdfast.persistence.internal.audit;

import dev.holdfast.guard.attribution.SearchBudget;
import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.receipt.Evidence;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.ledger.ReceiptTable;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.Sql;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where readers bring their suspicions. A reader's view can be torn by a concurrent delete, so
 * nothing is quarantined until an audit of a consistent view confirms it.
 */
public final class Inspector {
  /** A reader is waiting, so the costly searches are left to the supervisor. */
  public static final SearchBudget QUICK = new SearchBudget(0, 0);

  /** One audit lists a stream, the next halts it, and a third serves if a repair came between. */
  private static final int MAX_AUDITS = 3;

  /** How long the supervisor leaves a stream to the reader that is about to halt it. */
  private static final long CONFIRMING_MILLIS = 2_000;

  /** Damage, and the work list's entries of the streams that it concerns, as of one moment. */
  private record Audited(List<Finding> findings, Map<String, QuarantineTable.Entry> entries) {}

  private enum Listing {
    NEWLY_HALTED,
    LISTED,
    UNCONFIRMED
  }

  private final Ledger ledger;
  private final SearchBudget budget;
  private final Observer observer;

  public Inspector(Ledger ledger, SearchBudget budget, Observer observer) {
    this.ledger = ledger;
    this.budget = budget;
    this.observer = observer;
  }

  public Ledger ledger() {
    return ledger;
  }

  public Observer observer() {
    return observer;
  }

  public SearchBudget budget() {
    return budget;
  }

  /** The stream's verified head; an unborn one if it has never been written. */
  public Head usableHead(String streamId) {
    return usableHeads(List.of(streamId)).apply(streamId);
  }

  /** Reads several heads at once. The function throws for a stream that is damaged or erased. */
  public Function<String, Head> usableHeads(List<String> streamIds) {
    Map<String, String> halted = new HashMap<>();
    Set<String> headless = new HashSet<>();
    Map<String, HeadTable.Entry> entries =
        ledger
            .database()
            .read(sql -> {
              Map<String, HeadTable.Entry> found = HeadTable.find(sql, streamIds);
              List<String> absent =
                  streamIds.stream().filter(id -> !found.containsKey(id)).toList();
              if (!absent.isEmpty()) {
                halted.putAll(QuarantineTable.halted(sql, absent));
                headless.addAll(EventTable.present(sql, absent));
              }
              return found;
            });
    return streamId -> {
      HeadTable.Entry entry = entries.get(streamId);
      String damage = entry == null ? halted.get(streamId) : entry.quarantine();
      if (damage != null) {
        throw new DamagedStreamException(streamId, damage);
      }
      Head head = entry == null ? Head.unborn(streamId) : entry.head();
      if (entry == null ? headless.contains(streamId) : !ledger.verifies(head)) {
        refuseIfDamaged(streamId, null);
        head = ledger.intactHead(streamId).orElse(Head.unborn(streamId));
      }
      if (head.erased()) {
        throw new ErasedStreamException(streamId);
      }
      return head;
    };
  }

  /** {@code head} if it verifies, else what it provably was. Throws if neither. */
  public Optional<Head> provenHead(Head head) {
    if (ledger.verifies(head)) {
      return Optional.of(head);
    }
    for (Finding finding : report(head.streamId(), null)) {
      if (finding.found() instanceof Head) {
        return Optional.of(
            Optional.ofNullable((Head) finding.original())
                .orElseThrow(() -> new DamagedStreamException(finding.owner(), describe(finding))));
      }
    }
    return ledger.intactHead(head.streamId());
  }

  /** Reports the stream, and throws if it must halt. */
  public void refuseIfDamaged(String streamId, @Nullable Link knownEnd) {
    Optional<Finding> halting = firstHalting(streamId, report(streamId, knownEnd));
    if (halting.isPresent()) {
      throw new DamagedStreamException(streamId, describe(halting.get()));
    }
  }

  /** Holds a stream against the verified head of its mirror or backup, which was read first. */
  public void confront(Head theirs) {
    if (!theirs.erased()) {
      report(theirs.streamId(), theirs.last());
    } else if (ledger.database().isWritable()) {
      ledger.database().change(sql -> ledger.erase(sql, theirs));
    }
  }

  /**
   * Lists a stream for a snapshot that does not match its seal, when its events can stand in. The
   * audit, which reads the whole stream, is left to the supervisor.
   */
  public void reportReplaceable(SnapshotRow altered) {
    if (ledger.database().isWritable()) {
      Finding finding = Finding.altered(altered, null, false, null);
      enlist(altered.streamId(), new Audited(List.of(finding), Map.of()), null);
    }
  }

  /** Audits a stream and, if the store is writable, puts what it finds on the work list. */
  public List<Finding> report(String streamId, @Nullable Link knownEnd) {
    for (int audits = 1; ; audits++) {
      Audited audited = auditWithEntries(streamId, knownEnd, QUICK);
      if (enlistAll(streamId, audited, knownEnd) || audits == MAX_AUDITS) {
        return audited.findings;
      }
    }
  }

  public List<Finding> audit(String streamId, @Nullable Link knownEnd, SearchBudget searchBudget) {
    return auditWithEntries(streamId, knownEnd, searchBudget).findings;
  }

  private Audited auditWithEntries(
      String streamId, @Nullable Link knownEnd, SearchBudget searchBudget) {
    return ledger
        .database()
        .readFrozen(sql -> {
          Map<String, QuarantineTable.Entry> entries = new HashMap<>();
          Function<String, QuarantineTable.@Nullable Entry> find =
              id -> QuarantineTable.find(sql, id).orElse(null);
          QuarantineTable.Entry listed = entries.computeIfAbsent(streamId, find);
          Link end = furthest(knownEnd, listed == null ? null : listed.knownEnd());
          List<Finding> findings =
              StreamAudit.run(sql, ledger.sealer(), searchBudget, streamId, end);
          otherOwners(streamId, findings).forEach(owner -> entries.computeIfAbsent(owner, find));
          return new Audited(findings, entries);
        });
  }

  /** Receipts for a stream's damage, searched with the whole budget. Stores nothing. */
  public List<Receipt> explain(String streamId, @Nullable Link knownEnd) {
    List<Finding> findings = audit(streamId, knownEnd, budget);
    long verifiedAt =
        findings.isEmpty() ? 0 : ledger.database().read(sql -> verifiedAt(sql, streamId));
    return findings.stream()
        .map(finding ->
            finding.receipt(
                finding.original(),
                verifiedAt,
                observer.node(),
                Outcome.DETECTED,
                finding.original() == null
                    ? "needs another source"
                    : "the CRC search can restore it"))
        .toList();
  }

  /** Notes, once, that today's code cannot decode an intact snapshot. It stays: other code may. */
  public void reportUnreadable(SnapshotRow row, Exception cause) {
    Receipt receipt =
        new Receipt(
            row.streamId(),
            Finding.Part.SNAPSHOT.region(row.sequence(), row.sequence(), false),
            DamageKind.UNREADABLE,
            null,
            null,
            List.of(),
            Instant.ofEpochMilli(row.timestamp()),
            Instant.now(),
            observer.node(),
            Evidence.NONE,
            Outcome.SET_ASIDE,
            "recovery fell back after " + cause.getClass().getName());
    if (!ledger.database().isWritable()
        || ledger.database().write(sql -> ReceiptTable.insertOnce(sql, receipt, ledger.sealer()))) {
      observer.publish(new IntegrityEvent.ReceiptIssued(receipt));
    }
  }

  public String describe(Finding finding) {
    return finding.receipt(finding.original(), 0, observer.node(), Outcome.DETECTED, "").summary();
  }

  public static Optional<Finding> firstHalting(String streamId, List<Finding> findings) {
    return findings.stream()
        .filter(finding -> finding.halts() && finding.owner().equals(streamId))
        .min(Comparator.comparingLong(Finding::first));
  }

  private static List<String> otherOwners(String streamId, List<Finding> findings) {
    return findings.stream()
        .map(Finding::owner)
        .filter(owner -> !owner.equals(streamId))
        .distinct()
        .toList();
  }

  /** False if another audit must confirm the findings before they halt a stream. */
  private boolean enlistAll(String streamId, Audited audited, @Nullable Link knownEnd) {
    if (audited.findings.isEmpty() || !ledger.database().isWritable()) {
      return true;
    }
    // The audited stream is listed even if it only holds another's stray: its audit finds that.
    boolean confirmed = enlist(streamId, audited, knownEnd) != Listing.UNCONFIRMED;
    for (String owner : otherOwners(streamId, audited.findings)) {
      confirmed &= enlist(owner, audited, null) != Listing.UNCONFIRMED;
    }
    return confirmed;
  }

  /**
   * Halts a stream only if its entry is still the one that the audit saw. Every repair changes the
   * entry, so findings that a repair has overtaken halt nothing.
   */
  private Listing enlist(String streamId, Audited audited, @Nullable Link knownEnd) {
    Optional<Finding> halting = firstHalting(streamId, audited.findings);
    String damage = describe(halting.orElse(audited.findings.getFirst()));
    QuarantineTable.Entry seen = audited.entries.get(streamId);
    try {
      Listing listing =
          ledger
              .database()
              .write(sql -> {
                QuarantineTable.Entry listed = QuarantineTable.lock(sql, streamId).orElse(null);
                boolean wasHalted = listed != null && listed.halted();
                boolean toHalt = halting.isPresent() && !wasHalted;
                if (toHalt && !Objects.equals(seen, listed)) {
                  return Listing.UNCONFIRMED;
                }
                boolean confirming = toHalt && listed == null;
                Link known = furthest(knownEnd, listed == null ? null : listed.knownEnd());
                if (listed == null || toHalt || !Objects.equals(known, listed.knownEnd())) {
                  long now = System.currentTimeMillis();
                  QuarantineTable.put(
                      sql,
                      new QuarantineTable.Entry(
                          streamId,
                          wasHalted || (toHalt && !confirming),
                          damage,
                          listed == null ? now : listed.since(),
                          verifiedAt(sql, streamId),
                          known),
                      confirming ? now + CONFIRMING_MILLIS : 0);
                }
                return confirming
                    ? Listing.UNCONFIRMED
                    : toHalt ? Listing.NEWLY_HALTED : Listing.LISTED;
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

  private static long verifiedAt(Sql sql, String streamId) {
    return QuarantineTable.find(sql, streamId)
        .map(QuarantineTable.Entry::verifiedAt)
        .orElseGet(() -> StoreTable.scrub(sql).verifiedAt());
  }

  private static @Nullable Link furthest(@Nullable Link one, @Nullable Link other) {
    return one == null || (other != null && other.sequence() >= one.sequence()) ? other : one;
  }
}
