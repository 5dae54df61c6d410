package dev.holdfast.persistence.internal.mirror;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.internal.chain.ChainWalk;
import dev.holdfast.persistence.internal.chain.SnapshotChains;
import dev.holdfast.persistence.internal.chain.SnapshotTie;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;

/** Brings one stream of a copy up to date, from a consistent view of the store. */
final class StreamCopy {
  private static final long BATCH_BYTES = 8 << 20;

  /** The copy holds a history that the store does not. */
  static final class Contradiction extends RuntimeException {
    private static final long serialVersionUID = 1;

    Contradiction() {
      super(null, null, false, false);
    }
  }

  private final Sql from;
  private final Sql to;
  private final Ledger target;
  private final List<EventRow> batch = new ArrayList<>();
  private long batchBytes;

  StreamCopy(Sql from, Sql to, Ledger target) {
    this.from = from;
    this.to = to;
    this.target = target;
  }

  /**
   * The caller must roll back if this throws.
   *
   * @param theirs the copy's verified head, read before the view of the store was taken
   * @throws ChainWalk.Mismatch if the stream is damaged in the store
   */
  void copy(Head theirs) {
    String streamId = theirs.streamId();
    Head ours = HeadTable.find(from, streamId).orElse(Head.unborn(streamId));
    if (ours.seal() != null && !target.verifies(ours)) {
      throw new ChainWalk.Mismatch();
    }
    if (ours.erased()) {
      if (!theirs.erased()) {
        target.erase(to, ours);
      }
      return;
    }
    if (theirs.erased() || theirs.last().joint(ours.last()) == Link.Joint.BROKEN) {
      throw new Contradiction();
    }
    copyEvents(ours, theirs);
    copySnapshots(ours);
    if (ours.seal() != null && !Arrays.equals(ours.seal(), theirs.seal())) {
      HeadTable.put(to, ours);
    }
  }

  private void copyEvents(Head ours, Head theirs) {
    if (ours.deletedTo() < theirs.deletedTo()) {
      // The store went back to before a delete. Its old events are harmless, but the copy lacks
      // them.
      EventTable.delete(to, EventTable.all(ours.streamId()));
      theirs = Head.unborn(ours.streamId());
    } else if (ours.deletedTo() > theirs.deletedTo()) {
      EventTable.delete(to, new EventTable.Range(ours.streamId(), 0, ours.deletedTo()));
    }
    Link joint = theirs.sequence() >= ours.deletedTo() ? theirs.last() : ours.deleted();
    AtomicBoolean first = new AtomicBoolean(true);
    new ChainWalk(
            ours,
            joint.sequence() + 1,
            Long.MAX_VALUE,
            Long.MAX_VALUE,
            target.sealer(),
            row -> {
              if (first.getAndSet(false) && !row.previous().equals(joint)) {
                throw new Contradiction();
              }
              batch.add(row);
              batchBytes += row.size();
              if (batch.size() == EventTable.PAGE_ROWS || batchBytes > BATCH_BYTES) {
                flush();
              }
            })
        .finish(from);
    flush();
  }

  private void flush() {
    if (!batch.isEmpty()) {
      EventTable.insertCopies(to, batch);
    }
    batch.clear();
    batchBytes = 0;
  }

  private void copySnapshots(Head ours) {
    String streamId = ours.streamId();
    List<SnapshotTable.Entry> index = SnapshotTable.index(from, streamId);
    Map<Long, Hash> copied =
        SnapshotTable.index(to, streamId).stream()
            .collect(
                Collectors.toMap(SnapshotTable.Entry::sequence, SnapshotTable.Entry::claimedHash));
    // What the store lacks through damage must not be deleted from the copy too.
    if (!SnapshotChains.of(index).isComplete(ours)) {
      throw new ChainWalk.Mismatch();
    }
    for (SnapshotTable.Entry entry : index) {
      if (!entry.claimedHash().equals(copied.remove(entry.sequence()))) {
        SnapshotTable.put(
            to,
            SnapshotTable.find(from, streamId, entry.sequence())
                .filter(row -> target.verifies(row) && SnapshotTie.holds(from, ours, row))
                .orElseThrow(ChainWalk.Mismatch::new));
      }
    }
    copied.keySet().forEach(sequence -> SnapshotTable.delete(to, streamId, sequence));
  }
}
