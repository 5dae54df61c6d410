package dev.holdfast.persistence.internal.mirror;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.StreamAudit;
import dev.holdfast.persistence.internal.chain.ChainWalk;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.sql.Sql;
import dev.holdfast.persistence.internal.sql.Table;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Copies all intact streams of a store, as of one moment, into an empty one. */
public final class StoreCopy {
  private static final int STREAMS_PER_COMMIT = 256;

  private final Ledger store;
  private final Set<String> damaged = new TreeSet<>();

  public StoreCopy(Ledger store) {
    this.store = store;
  }

  /** Gives the streams that were left out. */
  public Set<String> to(Ledger backup, LongConsumer progress) {
    Stream.of(Table.values()).forEach(store.database().structure()::avoidBadRows);
    // Copying goes by the heads, so it would miss a stream that has lost its head or has run past
    // it.
    Set<String> suspects = Backup.audit(store).scan(checked -> {});

    store
        .database()
        .readFrozen(from -> {
          QuarantineTable.page(from, "", Integer.MAX_VALUE, true)
              .forEach(entry -> leaveOut(from, backup, entry.streamId(), entry.knownEnd()));
          for (String id : suspects) {
            StreamAudit.run(from, store.sealer(), Inspector.QUICK, id, null).stream()
                .filter(Finding::halts)
                .forEach(finding -> leaveOut(from, backup, finding.owner(), finding.wanted()));
          }
          long copied = 0;
          for (List<String> ids = page(from, ""); !ids.isEmpty(); ids = page(from, ids.getLast())) {
            copy(from, backup, ids.stream().filter(id -> !damaged.contains(id)).toList());
            copied += ids.size();
            progress.accept(copied);
          }
          return copied;
        });
    return damaged;
  }

  private static List<String> page(Sql from, String after) {
    return HeadTable.page(from, after, STREAMS_PER_COMMIT).stream()
        .map(entry -> entry.head().streamId())
        .toList();
  }

  private void copy(Sql from, Ledger backup, List<String> ids) {
    try {
      backup
          .database()
          .change(to -> ids.forEach(id -> new StreamCopy(from, to, backup).copy(Head.unborn(id))));
    } catch (ChainWalk.Mismatch e) {
      if (ids.size() > 1) {
        ids.forEach(id -> copy(from, backup, List.of(id)));
      } else {
        leaveOut(from, backup, ids.get(0), null);
      }
    }
  }

  /**
   * Quarantines a stream in the backup, with a known end that keeps it from passing as a new one.
   */
  private void leaveOut(Sql from, Ledger backup, String id, @Nullable Link knownEnd) {
    if (damaged.add(id)) {
      Link reached =
          Stream.concat(
                  Stream.ofNullable(knownEnd),
                  HeadTable.find(from, id).filter(store::verifies).map(Head::last).stream())
              .filter(link -> link.sequence() > 0)
              .max(Comparator.comparingLong(Link::sequence))
              .orElse(new Link(1, Hash.ZERO));
      backup
          .database()
          .change(to ->
              QuarantineTable.put(
                  to,
                  new QuarantineTable.Entry(
                      id,
                      true,
                      "it was damaged when this copy was made",
                      System.currentTimeMillis(),
                      0,
                      reached),
                  0));
    }
  }
}
