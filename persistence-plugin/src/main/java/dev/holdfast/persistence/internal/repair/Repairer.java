package dev.holdfast.persistence.internal.repair;

import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.StreamAudit;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.ledger.ReceiptTable;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.Sql;
import dev.holdfast.persistence.internal.sql.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Works on one listed stream at a time. Any number may run at once: each swap is a compare-and-set.
 */
public final class Repairer {
  private static final long MIN_RETRY_MILLIS = 500;
  private static final long MAX_RETRY_MILLIS = Duration.ofMinutes(5).toMillis();
  private static final int MAX_ROUNDS = 1000;

  /** Derives the serialized state of a stream after one of its events. */
  public interface Rebuilding {
    Optional<Payload> rebuild(String streamId, long sequence);
  }

  /** What one transaction did. */
  private record Round(List<Receipt> receipts, List<IntegrityEvent> events, boolean again) {
    static final Round OVERTAKEN = new Round(List.of(), List.of(), true);
  }

  private final Inspector inspector;
  private final Ledger ledger;
  private final List<Source> sources;
  private final Rebuilding rebuilding;
  private final Map<Table, Long> lookedAt = new ConcurrentHashMap<>();

  public Repairer(Inspector inspector, List<Source> sources, Rebuilding rebuilding) {
    this.inspector = inspector;
    this.ledger = inspector.ledger();
    this.sources = List.copyOf(sources);
    this.rebuilding = rebuilding;
  }

  public Inspector inspector() {
    return inspector;
  }

  public List<Source> sources() {
    return sources;
  }

  /** The listed streams whose next attempt is due. */
  public List<String> due(int limit) {
    return ledger
        .database()
        .read(sql -> QuarantineTable.due(sql, System.currentTimeMillis(), limit));
  }

  /**
   * Repairs what can be proved, and returns a receipt for each piece of damage, repaired or not.
   */
  public List<Receipt> repair(String streamId) {
    return repair(streamId, false);
  }

  /**
   * With {@code rewrite}, a table is rewritten where that is needed, however long it is blocked.
   */
  List<Receipt> repair(String streamId, boolean rewrite) {
    List<Receipt> receipts = new ArrayList<>();
    Set<Table> rewritten = new HashSet<>();
    for (int round = 0; round < MAX_ROUNDS; round++) {
      Optional<QuarantineTable.Entry> listed =
          ledger.database().read(sql -> QuarantineTable.find(sql, streamId));
      if (listed.isEmpty()) {
        break;
      }
      List<Finding> findings = inspector.audit(streamId, null, inspector.budget());
      Optional<Table> lacking =
          findings.stream()
              .filter(finding -> finding.found() == null || finding.kind() == DamageKind.ROLLBACK)
              .map(finding -> finding.part().table())
              .findFirst();
      if (lacking.isPresent() && isFirstLossSince(lacking.get(), listed.get().since())) {
        receipts.addAll(new TableRepair(inspector).beforeRestoringTo(lacking.get(), sources));
        continue;
      }

      // Sources are read before the transaction, so that a frozen one holds no lock here.
      List<Fix> fixes = new Planner(ledger, sources, rebuilding).plan(findings);
      String whyNot = fixes.isEmpty() && !findings.isEmpty() ? whyUnrepaired() : "";
      Round done;
      try {
        done = ledger.database().write(sql -> apply(sql, streamId, findings, fixes, whyNot));
      } catch (RefusedStatementException e) {
        Optional<Table> holding =
            fixes.stream()
                .map(fix -> fix.finding().part().table())
                .filter(table -> !rewritten.contains(table))
                .findFirst();
        if (e.reason() != RefusedStatementException.Reason.DUPLICATE_KEY || holding.isEmpty()) {
          throw e;
        }
        rewritten.add(holding.get());
        List<Receipt> ofTable =
            new TableRepair(inspector).dropHiddenRow(holding.get(), sources, rewrite);
        done =
            new Round(
                ofTable,
                List.of(),
                ofTable.stream().noneMatch(receipt -> receipt.outcome() == Outcome.UNREPAIRED));
        if (!done.again) {
          postpone(streamId);
        }
      }
      receipts.addAll(done.receipts);
      done.events.forEach(inspector.observer()::publish);
      if (!done.again) {
        break;
      }
    }
    // Mending a stray row may have been all that its owner was waiting for.
    receipts.stream()
        .filter(receipt -> receipt.outcome() == Outcome.REPAIRED)
        .map(Receipt::owner)
        .filter(owner -> !owner.equals(streamId))
        .distinct()
        .toList()
        .forEach(owner -> receipts.addAll(repair(owner, rewrite)));
    return receipts;
  }

  /** Puts off a stream whose repair failed, so that it cannot starve the others. */
  public void postpone(String streamId) {
    ledger
        .database()
        .change(sql ->
            QuarantineTable.lock(sql, streamId)
                .ifPresent(entry -> QuarantineTable.put(sql, entry, nextAttempt(entry))));
  }

  /** One look at a table serves all damage that was known by then. */
  private boolean isFirstLossSince(Table table, long found) {
    long now = System.currentTimeMillis();
    if (lookedAt.getOrDefault(table, Long.MIN_VALUE) >= found) {
      return false;
    }
    lookedAt.put(table, Math.max(now, found));
    return true;
  }

  private String whyUnrepaired() {
    return sources.stream()
        .filter(source -> !source.isReachable())
        .findFirst()
        .map(source -> ReceiptTable.WAITING + source.name() + ", which is unreachable")
        .orElse("no source has the original");
  }

  /** Swaps the records, stores the receipts and updates the quarantine, all or nothing. */
  private Round apply(
      Sql sql, String streamId, List<Finding> findings, List<Fix> fixes, String whyNot) {
    QuarantineTable.Entry entry = QuarantineTable.lock(sql, streamId).orElse(null);
    Set<String> touched = new TreeSet<>(Set.of(streamId));
    for (Fix fix : fixes) {
      touched.add(fix.finding().owner());
      Optional.ofNullable(fix.finding().found()).ifPresent(row -> touched.add(row.streamId()));
    }
    touched.forEach(id -> HeadTable.lock(sql, id));
    if (entry == null || !fixes.stream().allMatch(fix -> fix.stillApplies(sql))) {
      return Round.OVERTAKEN;
    }
    fixes.forEach(fix -> fix.removeDamage(sql));
    fixes.forEach(fix -> fix.store(sql));
    String node = inspector.observer().node();
    List<Receipt> receipts = new ArrayList<>();
    List<IntegrityEvent> events = new ArrayList<>();
    for (Fix fix : fixes) {
      Receipt receipt = fix.receipt(entry.verifiedAt(), node);
      ReceiptTable.insert(sql, receipt, ledger.sealer());
      receipts.add(receipt);
      events.add(new IntegrityEvent.ReceiptIssued(receipt));
    }
    // Neither a restored tombstone nor the leftovers of an erased stream may keep any of its bytes.
    for (String id : touched) {
      HeadTable.find(sql, id)
          .filter(head -> head.erased() && ledger.verifies(head))
          .ifPresent(tombstone -> ledger.erase(sql, tombstone));
    }
    boolean stuck = fixes.isEmpty() && !findings.isEmpty();
    List<Finding> left =
        StreamAudit.run(sql, ledger.sealer(), Inspector.QUICK, streamId, entry.knownEnd());
    if (left.isEmpty()) {
      QuarantineTable.delete(sql, streamId);
      if (entry.halted()) {
        events.add(new IntegrityEvent.Released(streamId));
      }
      return new Round(receipts, events, false);
    }
    for (Finding finding : stuck ? findings : List.<Finding>of()) {
      Receipt receipt = finding.receipt(null, entry.verifiedAt(), node, Outcome.UNREPAIRED, whyNot);
      receipts.add(receipt);
      if (ReceiptTable.insertOnce(sql, receipt, ledger.sealer())) {
        events.add(new IntegrityEvent.ReceiptIssued(receipt));
      }
    }
    Optional<Finding> halting = Inspector.firstHalting(streamId, left);
    String damage = inspector.describe(halting.orElse(left.getFirst()));
    QuarantineTable.put(
        sql,
        new QuarantineTable.Entry(
            streamId,
            halting.isPresent(),
            damage,
            entry.since(),
            entry.verifiedAt(),
            entry.knownEnd()),
        stuck ? nextAttempt(entry) : 0);
    if (halting.isPresent() && !entry.halted()) {
      events.add(new IntegrityEvent.Quarantined(streamId, damage));
    }
    return new Round(receipts, events, !stuck);
  }

  /** Backs off by half the damage's age: a lagging or absent mirror may yet supply the original. */
  private static long nextAttempt(QuarantineTable.Entry entry) {
    long now = System.currentTimeMillis();
    return now + Math.min(MAX_RETRY_MILLIS, Math.max(MIN_RETRY_MILLIS, (now - entry.since()) / 2));
  }
}
