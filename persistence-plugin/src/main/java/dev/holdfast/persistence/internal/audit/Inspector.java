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
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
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

  private final Ledger ledger;
  private final SearchBudget budget;
  private final Observer observer;
  private final WorkList workList;

  public Inspector(Ledger ledger, SearchBudget budget, Observer observer) {
    this.ledger = ledger;
    this.budget = budget;
    this.observer = observer;
    this.workList = new WorkList(ledger, observer);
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
    List<Finding> findings = List.of(Finding.altered(altered, null, false, null));
    workList.add(new WorkList.Audit(altered.streamId(), null, findings, Map.of()));
  }

  /** Audits a stream and, if the store is writable, puts what it finds on the work list. */
  public List<Finding> report(String streamId, @Nullable Link knownEnd) {
    for (int audits = 1; ; audits++) {
      WorkList.Audit audit = workList.audit(streamId, knownEnd, QUICK);
      if (workList.add(audit) || audits == MAX_AUDITS) {
        return audit.findings();
      }
    }
  }

  public List<Finding> audit(String streamId, @Nullable Link knownEnd, SearchBudget searchBudget) {
    return workList.audit(streamId, knownEnd, searchBudget).findings();
  }

  /** Receipts for a stream's damage, searched with the whole budget. Stores nothing. */
  public List<Receipt> explain(String streamId, @Nullable Link knownEnd) {
    List<Finding> findings = audit(streamId, knownEnd, budget);
    long verifiedAt =
        findings.isEmpty() ? 0 : ledger.database().read(sql -> WorkList.verifiedAt(sql, streamId));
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
    return workList.describe(finding);
  }

  public static Optional<Finding> firstHalting(String streamId, List<Finding> findings) {
    return findings.stream()
        .filter(finding -> finding.halts() && finding.owner().equals(streamId))
        .min(Comparator.comparingLong(Finding::first));
  }
}
