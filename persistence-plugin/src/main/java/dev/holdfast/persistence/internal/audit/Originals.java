package dev.holdfast.persistence.internal.audit;

import dev.holdfast.guard.attribution.Attribution;
import dev.holdfast.guard.attribution.SearchBudget;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.SealedRow;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.Optional;

/** Works out what a damaged row was from its own bytes and its neighbours' seals. */
final class Originals {
  /** Pairing by hash reads the table, so one audit does it for few rows. */
  private static final int MAX_PAIRINGS = 16;

  private final Sql sql;
  private final Sealer sealer;
  private final SearchBudget budget;
  private int pairings;

  Originals(Sql sql, Sealer sealer, SearchBudget budget) {
    this.sql = sql;
    this.sealer = sealer;
    this.budget = budget;
  }

  Optional<SealedRow> search(SealedRow damaged) {
    if (damaged instanceof EventRow event) {
      Optional<SealedRow> renumbered =
          proven(event.withKey(event.streamId(), event.previous().sequence() + 1));
      if (renumbered.isPresent()) {
        return renumbered;
      }
    }
    return Attribution.restore(damaged.sealed(), sealer, budget).map(damaged::restoredFrom);
  }

  /** For a row whose id may be damaged beyond the search: the stream that vouches for its hash. */
  Optional<SealedRow> atItsOwner(EventRow stray) {
    if (pairings++ >= MAX_PAIRINGS) {
      return Optional.empty();
    }
    long sequence = stray.previous().sequence() + 1;
    return EventTable.following(sql, stray)
        .<SealedRow>map(row -> row)
        .or(() -> HeadTable.endingAt(sql, new Link(sequence, stray.hash())))
        .flatMap(
            voucher -> proven(stray.withKey(voucher.streamId(), voucher.previous().sequence())));
  }

  /** For a missing event: the row, under whatever key, that claims its hash. */
  Optional<Finding> strayEvent(
      String streamId, Link missing, long afterOrdering, long beforeOrdering) {
    if (pairings++ >= MAX_PAIRINGS) {
      return Optional.empty();
    }
    return EventTable.claiming(sql, missing.hash(), afterOrdering, beforeOrdering)
        .filter(row -> !row.streamId().equals(streamId) || row.sequence() != missing.sequence())
        .flatMap(
            row ->
                proven(row.withKey(streamId, missing.sequence()))
                    .map(original -> Finding.altered(row, original, true, null)));
  }

  /** For a missing head: the head, under whatever id, that ends at the stream's last event. */
  Optional<Finding> strayHead(String streamId, Link last) {
    return HeadTable.endingAt(sql, last)
        .flatMap(
            head ->
                proven(head.withKey(streamId))
                    .map(original -> Finding.altered(head, original, true, null)));
  }

  private Optional<SealedRow> proven(SealedRow candidate) {
    return Optional.of(candidate).filter(row -> sealer.verifies(row.sealed()));
  }
}
