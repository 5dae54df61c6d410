package dev.holdfast.persistence.internal.repair;

import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionClass;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.StreamAudit;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.ledger.ReceiptTable;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The operator's word that a stream ends where its intact events end. */
public final class HeadAcceptance {

  private static final int RECEIPTS_SEARCHED = 100;

  private HeadAcceptance() {}

  /**
   * Whether an operator has given up part of the stream since {@code head}, which is then no known
   * end.
   */
  public static boolean supersedes(Ledger ledger, Head head) {
    return !head.erased()
        && ledger
            .database()
            .read(sql ->
                ReceiptTable.page(
                    sql, head.streamId(), Long.MAX_VALUE, RECEIPTS_SEARCHED, ledger.sealer()))
            .stream()
            .map(StoredReceipt::receipt)
            .anyMatch(receipt ->
                isAcceptance(receipt) && receipt.issuedAt().toEpochMilli() >= head.timestamp());
  }

  /** Format 1 recorded an acceptance as the derivation of a critical record. */
  private static boolean isAcceptance(Receipt receipt) {
    return receipt.outcome() == Outcome.GIVEN_UP
        || (receipt.outcome() == Outcome.REDERIVED
            && receipt.region().medium() == Region.Medium.STORAGE
            && receipt.region().regionClass() == RegionClass.CRITICAL);
  }

  /**
   * Stores the events that follow the stream's last in a copy. No head vouches for them, only the
   * operator. They are committed before the mirror forgets them.
   */
  private static void takeBack(Sql sql, Ledger ledger, List<Source> sources, String streamId) {
    if (QuarantineTable.lock(sql, streamId).filter(QuarantineTable.Entry::halted).isEmpty()) {
      return;
    }
    Link deleted =
        HeadTable.lock(sql, streamId)
            .filter(ledger::verifies)
            .map(Head::deleted)
            .orElse(Link.ORIGIN);
    Link reached =
        EventTable.floor(sql, streamId, Long.MAX_VALUE).map(EventRow::link).orElse(deleted);
    for (Source source : sources) {
      for (Optional<EventRow> next = following(source, ledger, streamId, reached);
          next.isPresent();
          next = following(source, ledger, streamId, reached)) {
        EventTable.insertRestored(sql, next.get());
        reached = next.get().link();
      }
    }
  }

  /** Throws if the source cannot say. */
  private static Optional<EventRow> following(
      Source source, Ledger ledger, String streamId, Link link) {
    return source
        .ledger()
        .get()
        .database()
        .read(sql -> EventTable.find(sql, streamId, link.sequence() + 1))
        .filter(row -> ledger.verifies(row) && row.previous().equals(link));
  }

  /**
   * {@code silenceWitness} runs just before the commit, so that no mirror contradicts the new head.
   */
  public static Receipt accept(
      Inspector inspector,
      List<Source> sources,
      String streamId,
      String operator,
      Runnable silenceWitness) {
    Ledger ledger = inspector.ledger();
    ledger.database().change(sql -> takeBack(sql, ledger, sources, streamId));
    Receipt receipt =
        ledger
            .database()
            .write(sql -> {
              QuarantineTable.Entry entry =
                  QuarantineTable.lock(sql, streamId)
                      .filter(QuarantineTable.Entry::halted)
                      .orElseThrow(() ->
                          new IllegalStateException(
                              "Stream " + streamId + " is not quarantined, and needs no new head"));
              Optional<Head> intact = HeadTable.lock(sql, streamId).filter(ledger::verifies);
              List<Finding> findings =
                  StreamAudit.run(
                      sql, ledger.sealer(), Inspector.QUICK, streamId, entry.knownEnd());
              Head start =
                  intact.orElseGet(() ->
                      Head.unborn(streamId)
                          .deletedUpTo(
                              EventTable.firstAfter(sql, streamId, Long.MIN_VALUE)
                                  .map(EventRow::previous)
                                  .orElse(Link.ORIGIN),
                              !SnapshotTable.index(sql, streamId).isEmpty(),
                              ledger.sealer()));
              if (intact.isEmpty() && start.deletedTo() > 0 && !start.needsSnapshot()) {
                throw new IllegalStateException(
                    "Stream "
                        + streamId
                        + " also lacks its first events, so a new head would not make it whole");
              }
              Link last =
                  EventTable.floor(sql, streamId, Long.MAX_VALUE)
                      .map(EventRow::link)
                      .orElse(start.deleted());
              // With no head to say where it ended, one more record may have followed.
              long reached =
                  findings.stream()
                      .filter(Finding::halts)
                      .mapToLong(Finding::last)
                      .reduce(
                          Math.max(
                              intact.isEmpty()
                                  ? last.sequence() + 1
                                  : start.sequence() + start.streamStatus().lostEvents(),
                              Objects.requireNonNullElse(entry.knownEnd(), Link.ORIGIN).sequence()),
                          Math::max);
              long now = System.currentTimeMillis();
              // Due at once, since what the stream was waiting for is not known.
              HeadTable.put(
                  sql,
                  start
                      .deletedUpTo(
                          start.deleted(),
                          start.needsSnapshot() && start.deletedTo() > 0,
                          ledger.sealer())
                      .endingAt(
                          last,
                          now,
                          StreamStatus.afterLoss(
                              Math.max(0, reached - last.sequence()), Instant.ofEpochMilli(now)),
                          ledger.sealer()));
              SnapshotTable.index(sql, streamId).stream()
                  .filter(snapshot -> snapshot.sequence() > last.sequence())
                  .forEach(snapshot -> SnapshotTable.delete(sql, streamId, snapshot.sequence()));
              Optional<Finding> remaining =
                  Inspector.firstHalting(
                      streamId,
                      StreamAudit.run(sql, ledger.sealer(), Inspector.QUICK, streamId, null));
              Optional<Finding> accepted = Inspector.firstHalting(streamId, findings);
              if (remaining.isPresent() || accepted.isEmpty()) {
                throw new IllegalStateException(
                    "A new head would not make "
                        + streamId
                        + " whole"
                        + remaining.map(f -> ": " + inspector.describe(f)).orElse(""));
              }
              Receipt issued =
                  accepted
                      .get()
                      .receipt(
                          null,
                          entry.verifiedAt(),
                          inspector.observer().node(),
                          Outcome.GIVEN_UP,
                          operator + " accepted that it ends at event " + last.sequence());
              ReceiptTable.insert(sql, issued, ledger.sealer());
              QuarantineTable.delete(sql, streamId);
              silenceWitness.run();
              return issued;
            });
    inspector.observer().publish(new IntegrityEvent.ReceiptIssued(receipt));
    inspector.observer().publish(new IntegrityEvent.Released(streamId));
    return receipt;
  }
}
