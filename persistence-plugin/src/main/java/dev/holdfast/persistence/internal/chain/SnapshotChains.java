package dev.holdfast.persistence.internal.chain;

import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Which of one stream's snapshots build on which. */
public final class SnapshotChains {
  private final NavigableMap<Long, SnapshotInfo> snapshots = new TreeMap<>();

  public SnapshotChains(Collection<SnapshotInfo> index) {
    index.forEach(info -> snapshots.put(info.sequence(), info));
  }

  public static SnapshotChains of(List<SnapshotTable.Entry> index) {
    return new SnapshotChains(index.stream().map(SnapshotTable.Entry::info).toList());
  }

  /**
   * The base and deltas that make the snapshot at {@code sequence}, base first; empty if one is
   * missing.
   */
  public List<Long> chain(long sequence) {
    Deque<Long> chain = new ArrayDeque<>();
    for (Long next = sequence; next != null; ) {
      SnapshotInfo info = snapshots.get(next);
      if (info == null || (info.parent() != null && info.parent() >= next)) {
        return List.of();
      }
      chain.addFirst(next);
      next = info.parent();
    }
    return List.copyOf(chain);
  }

  /** The snapshots that can be loaded when those in {@code bad} cannot. */
  public NavigableSet<Long> usable(Set<Long> bad) {
    TreeSet<Long> usable = new TreeSet<>();
    snapshots.forEach((sequence, info) -> {
      if (!bad.contains(sequence) && (info.parent() == null || usable.contains(info.parent()))) {
        usable.add(sequence);
      }
    });
    return usable;
  }

  /** The newest wanted snapshot that can be loaded when those in {@code bad} cannot. */
  public Optional<Long> newest(Predicate<SnapshotInfo> wanted, Set<Long> bad) {
    return usable(bad).descendingSet().stream()
        .filter(sequence -> wanted.test(snapshots.get(sequence)))
        .findFirst();
  }

  /**
   * Whether every delta has its parent, and a snapshot stands in for deleted events where one must.
   */
  public boolean isComplete(Head head) {
    return usable(Set.of()).size() == snapshots.size() && covers(head, Set.of());
  }

  /**
   * Whether recovery can get past the stream's deleted events without the snapshots in {@code bad}.
   */
  public boolean covers(Head head, Set<Long> bad) {
    return !head.needsSnapshot() || usable(bad).ceiling(head.deletedTo()) != null;
  }

  /** The snapshots that {@code kept} are made of. */
  public Set<Long> withAncestors(Set<Long> kept) {
    Set<Long> needed = new HashSet<>(kept);
    snapshots
        .descendingMap()
        .forEach((sequence, info) -> {
          if (needed.contains(sequence) && info.parent() != null) {
            needed.add(info.parent());
          }
        });
    return needed;
  }
}
