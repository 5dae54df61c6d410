package dev.holdfast.persistence.internal.repair;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.Scan;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One whole pass over a store, at full speed. */
public final class StoreAudit {
  private static final int PAGE = 1000;

  private final Inspector inspector;
  private final Ledger ledger;
  private final Map<Scan.Phase, Long> records = new EnumMap<>(Scan.Phase.class);
  private final Set<String> suspected = new TreeSet<>();
  private long bytes;

  public StoreAudit(Inspector inspector) {
    this.inspector = inspector;
    this.ledger = inspector.ledger();
  }

  public VerifyReport verify(List<Source> copies, LongConsumer progress) {
    // First, since it finds the rows that the rest must not touch.
    List<Receipt> ofTables = new TableRepair(inspector).audit();
    return ofTables.isEmpty()
        ? verifyStreams(ofTables, copies, progress)
        : RefusedStatementException.unlessUnreadable(
                () -> verifyStreams(ofTables, copies, progress))
            .orElseGet(() -> new VerifyReport(0, 0, 0, 0, ofTables, null));
  }

  private VerifyReport verifyStreams(
      List<Receipt> ofTables, List<Source> copies, LongConsumer progress) {
    Map<String, Optional<Head>> suspects = new TreeMap<>();
    Stream.concat(scan(progress).stream(), listed().stream())
        .forEach(id -> suspects.put(id, Optional.empty()));
    String mirrorProblem = null;
    for (Source source : copies) {
      try {
        contradictions(source)
            .forEach(theirs -> suspects.put(theirs.streamId(), Optional.of(theirs)));
      } catch (StoreException e) {
        mirrorProblem = e.getMessage();
      }
    }
    // A stray row is found from both its ends, and is reported once.
    Map<List<Object>, Receipt> damage = new LinkedHashMap<>();
    ofTables.forEach(receipt -> damage.put(List.of(receipt.region()), receipt));
    suspects.forEach((id, knownEnd) ->
        explain(id, knownEnd)
            .forEach(receipt ->
                damage.putIfAbsent(
                    List.of(receipt.owner(), receipt.region(), receipt.kind()), receipt)));
    return new VerifyReport(
        count(Scan.Phase.HEADS),
        count(Scan.Phase.EVENTS),
        count(Scan.Phase.SNAPSHOTS),
        bytes,
        List.copyOf(damage.values()),
        mirrorProblem);
  }

  /**
   * The damage of one stream. {@code theirs} is its head in a copy of the store, which was read
   * first.
   */
  public List<Receipt> explain(String streamId, Optional<Head> theirs) {
    if (theirs.filter(Head::erased).isPresent()
        && ledger.intactHead(streamId).filter(Head::erased).isEmpty()) {
      return List.of(
          Finding.unerased(streamId)
              .receipt(
                  null,
                  0,
                  inspector.observer().node(),
                  Outcome.DETECTED,
                  "the mirror holds its tombstone"));
    }
    return inspector.explain(streamId, theirs.map(Head::last).orElse(null));
  }

  /** With {@code rewrite}, a faulty table is rewritten however long that blocks it. */
  public List<Receipt> repair(Repairer repairer, boolean rewrite, LongConsumer progress) {
    List<Receipt> ofTables = new TableRepair(inspector).mend(repairer.sources(), rewrite);
    // Streams that hold another's rows go first, or the owners would give those rows up as lost.
    Set<String> work = new LinkedHashSet<>();
    for (String id : scan(progress)) {
      if (inspector.report(id, null).stream().anyMatch(finding -> !finding.owner().equals(id))) {
        work.add(id);
      }
    }
    for (Source source : repairer.sources()) {
      try {
        contradictions(source).forEach(inspector::confront);
      } catch (StoreUnavailableException e) {
        LoggerFactory.getLogger(StoreAudit.class)
            .warn("Repairing without the {}: {}", source.name(), e.getMessage());
      }
    }
    work.addAll(listed());
    return Stream.concat(
            ofTables.stream(), work.stream().flatMap(id -> repairer.repair(id, rewrite).stream()))
        .toList();
  }

  private List<Head> contradictions(Source source) {
    List<Head> heads = new ArrayList<>();
    HeadComparison.differences(
        source.ledger().get(),
        ledger,
        (theirs, ours) -> {
          if (HeadComparison.contradicts(theirs, ours, ledger)
              && !HeadAcceptance.supersedes(ledger, theirs)) {
            heads.add(theirs);
          }
        });
    return heads;
  }

  /** The streams that may be damaged. */
  public Set<String> scan(LongConsumer progress) {
    // A lone reader and its database mostly wait for each other, so two share the events.
    String middle =
        ledger
            .database()
            .read(sql -> HeadTable.middle(sql).flatMap(id -> EventTable.nextStream(sql, id)))
            .orElse(null);
    CompletableFuture<Void> secondHalf =
        middle == null
            ? completedFuture(null)
            : CompletableFuture.runAsync(
                () ->
                    scan(
                        new Scan.Position(Scan.Phase.EVENTS, middle, Long.MIN_VALUE),
                        Set.of(Scan.Phase.EVENTS),
                        null,
                        progress),
                task -> Threads.named("holdfast-audit").newThread(task).start());
    try {
      scan(Scan.Position.START, Set.of(Scan.Phase.values()), middle, progress);
      Futures.join(secondHalf);
    } finally {
      // The caller may close the store next.
      secondHalf.exceptionally(failure -> null).join();
    }
    return suspected;
  }

  private void scan(
      Scan.Position from,
      Set<Scan.Phase> phases,
      @Nullable String leftToOthers,
      LongConsumer progress) {
    for (Scan.Position position = from; position != null && phases.contains(position.phase()); ) {
      Scan.Step step = Scan.step(ledger, position, PAGE, leftToOthers);
      tally(position.phase(), step, progress);
      position = step.next();
    }
  }

  private synchronized void tally(Scan.Phase phase, Scan.Step step, LongConsumer progress) {
    suspected.addAll(step.suspects());
    records.merge(phase, step.records(), Long::sum);
    bytes += step.bytes();
    progress.accept(records.values().stream().mapToLong(Long::longValue).sum());
  }

  private List<String> listed() {
    return ledger
        .database()
        .read(sql -> QuarantineTable.page(sql, "", Integer.MAX_VALUE, false))
        .stream()
        .map(QuarantineTable.Entry::streamId)
        .toList();
  }

  private long count(Scan.Phase phase) {
    return records.getOrDefault(phase, 0L);
  }
}
