package dev.holdfast.persistence.internal.snapshot;

import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import java.util.Comparator;
import java.util.List;

/** Keeps a stream's snapshots from piling up. */
public final class Pruning {
  private Pruning() {}

  /** Deletes the snapshots that lie behind two verified bases, and returns how many those were. */
  public static int prune(Inspector inspector, String streamId) {
    Ledger ledger = inspector.ledger();
    List<SnapshotInfo> index =
        ledger.database().read(sql -> SnapshotTable.index(sql, streamId)).stream()
            .map(SnapshotTable.Entry::info)
            .toList();
    List<Long> bases =
        index.stream()
            .filter(info -> info.parent() == null)
            .map(SnapshotInfo::sequence)
            .sorted(Comparator.reverseOrder())
            .toList();
    if (bases.size() < 3) {
      return 0;
    }
    long keepFrom =
        bases.stream()
            .filter(sequence ->
                ledger
                    .database()
                    .read(sql -> SnapshotTable.find(sql, streamId, sequence))
                    .filter(ledger::verifies)
                    .isPresent())
            .skip(1)
            .findFirst()
            .orElse(0L);
    new Retention(inspector).deleteSnapshots(streamId, info -> info.sequence() < keepFrom);
    return (int) index.stream().filter(info -> info.sequence() < keepFrom).count();
  }
}
