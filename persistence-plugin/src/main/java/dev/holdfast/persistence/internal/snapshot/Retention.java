package dev.holdfast.persistence.internal.snapshot;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.chain.ChainWalk;
import dev.holdfast.persistence.internal.chain.SnapshotChains;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Deletes events and snapshots, but never what a recovery still needs. */
public final class Retention {
  private final Ledger ledger;
  private final Inspector inspector;

  public Retention(Inspector inspector) {
    this.ledger = inspector.ledger();
    this.inspector = inspector;
  }

  /**
   * Deletes events up to {@code to}. The head keeps the last one's hash, so the rest still verify.
   */
  public void deleteEvents(String streamId, long to) {
    underLock(
        streamId,
        (sql, head) -> {
          Link last =
              to >= head.sequence()
                  ? head.last()
                  : EventTable.firstAfter(sql, streamId, Math.max(to, head.deletedTo()))
                      .filter(row ->
                          ledger.verifies(row)
                              && row.previous().sequence() <= Math.max(to, head.deletedTo()))
                      .orElseThrow(ChainWalk.Mismatch::new)
                      .previous();
          if (last.sequence() <= head.deletedTo()) {
            return;
          }
          List<SnapshotTable.Entry> index = SnapshotTable.index(sql, streamId);
          Predicate<SnapshotInfo> covering = info -> info.sequence() >= last.sequence();
          boolean covered = index.stream().map(SnapshotTable.Entry::info).anyMatch(covering);
          if (covered
              && newestIntact(sql, streamId, SnapshotChains.of(index), covering).isEmpty()) {
            throw new ChainWalk.Mismatch();
          }
          HeadTable.put(sql, head.deletedUpTo(last, covered, ledger.sealer()));
          EventTable.delete(
              sql, new EventTable.Range(streamId, head.deletedTo() + 1, last.sequence()));
        });
  }

  /**
   * Deletes the matching snapshots, except what the remaining ones build on or would have to fall
   * back to.
   */
  public void deleteSnapshots(String streamId, Predicate<SnapshotInfo> doomed) {
    underLock(
        streamId,
        (sql, head) -> {
          List<SnapshotTable.Entry> index = SnapshotTable.index(sql, streamId);
          SnapshotChains chains = SnapshotChains.of(index);
          Set<Long> kept =
              index.stream()
                  .map(SnapshotTable.Entry::info)
                  .filter(doomed.negate())
                  .map(SnapshotInfo::sequence)
                  .collect(Collectors.toSet());
          if (kept.size() == index.size()) {
            return;
          }
          if (!kept.isEmpty() && newestIntact(sql, streamId, chains, doomed.negate()).isEmpty()) {
            newestIntact(sql, streamId, chains, doomed).ifPresent(kept::add);
          }
          Set<Long> needed = chains.withAncestors(kept);
          index.stream()
              .filter(entry -> !needed.contains(entry.sequence()))
              .forEach(entry -> SnapshotTable.delete(sql, streamId, entry.sequence()));
          if (head.needsSnapshot()
              && needed.stream().noneMatch(sequence -> sequence >= head.deletedTo())) {
            // The application chose to start from nothing, so the absence is no longer damage.
            HeadTable.put(sql, head.deletedUpTo(head.deleted(), false, ledger.sealer()));
          }
        });
  }

  private Optional<Long> newestIntact(
      Sql sql, String streamId, SnapshotChains chains, Predicate<SnapshotInfo> wanted) {
    Set<Long> bad = new HashSet<>();
    for (Optional<Long> next = chains.newest(wanted, bad);
        next.isPresent();
        next = chains.newest(wanted, bad)) {
      Optional<Long> damaged =
          chains.chain(next.get()).stream()
              .filter(sequence ->
                  SnapshotTable.find(sql, streamId, sequence).filter(ledger::verifies).isEmpty())
              .findFirst();
      if (damaged.isEmpty()) {
        return next;
      }
      bad.add(damaged.get());
    }
    return Optional.empty();
  }

  private void underLock(String streamId, BiConsumer<Sql, Head> work) {
    inspector.usableHead(streamId);
    try {
      ledger
          .database()
          .change(sql -> {
            Optional<Head> head = HeadTable.lock(sql, streamId);
            if (head.isPresent() && !ledger.verifies(head.get())) {
              throw new ChainWalk.Mismatch();
            }
            work.accept(sql, head.orElse(Head.unborn(streamId)));
          });
    } catch (ChainWalk.Mismatch e) {
      inspector.refuseIfDamaged(streamId, null);
      throw new StoreException(
          "Nothing was deleted from "
              + streamId
              + ", because what would remain is damaged. Try again after its repair.");
    }
  }
}
