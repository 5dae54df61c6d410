package dev.holdfast.persistence.internal.audit;

import dev.holdfast.guard.attribution.Attribution;
import dev.holdfast.guard.attribution.SearchBudget;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.SealedRow;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.List;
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

  /**
   * The findings for a damaged row whose original can be proved and has a place to go; otherwise
   * none. A row that has changed places with one of another stream gives two, since neither can go
   * back without the other.
   */
  List<Finding> explain(SealedRow damaged) {
    SealedRow original = search(damaged).or(() -> atItsOwner(damaged)).orElse(null);
    if (original == null) {
      return List.of();
    }
    boolean critical = !(damaged instanceof SnapshotRow);
    boolean moved =
        !original.streamId().equals(damaged.streamId())
            || (!(damaged instanceof Head) && original.sequence() != damaged.sequence());
    SealedRow occupant = moved ? Rows.inPlaceOf(sql, original).orElse(null) : null;
    if (isGivenUp(original) || (occupant != null && proven(occupant).isPresent())) {
      return List.of(Finding.leftover(damaged, original.streamId()));
    }
    if (occupant == null) {
      return List.of(Finding.altered(damaged, original, critical, null));
    }
    // The occupant may be the only copy of something else, so it is never just overwritten.
    return proven(Rows.movedTo(occupant, damaged))
        .map(partner -> {
          Finding own = Finding.altered(damaged, Rows.movedTo(original, occupant), critical, null);
          return occupant.streamId().equals(damaged.streamId())
              ? List.of(own)
              : List.of(own, Finding.altered(occupant, partner, critical, null));
        })
        .orElse(List.of());
  }

  /** For a missing event: the row, under whatever key, that claims its hash. */
  Optional<Finding> strayEvent(
      String streamId, Link missing, long afterOrdering, long beforeOrdering) {
    if (pairings++ >= MAX_PAIRINGS) {
      return Optional.empty();
    }
    return EventTable.claiming(sql, missing.hash(), afterOrdering, beforeOrdering)
        .filter(row -> !row.streamId().equals(streamId) || row.sequence() != missing.sequence())
        .flatMap(row ->
            proven(row.withKey(streamId, missing.sequence()))
                .map(original -> Finding.altered(row, original, true, null)));
  }

  /** For a missing head: the head, under whatever id, that ends at the stream's last event. */
  Optional<Finding> strayHead(String streamId, Link last) {
    return HeadTable.endingAt(sql, last)
        .flatMap(head ->
            proven(head.withKey(streamId))
                .map(original -> Finding.altered(head, original, true, null)));
  }

  private Optional<SealedRow> search(SealedRow damaged) {
    Optional<SealedRow> renumbered =
        damaged instanceof EventRow event
            ? proven(event.withKey(event.streamId(), event.previous().sequence() + 1))
            : Optional.empty();
    return renumbered.or(
        () -> Attribution.restore(damaged.sealed(), sealer, budget).map(damaged::restoredFrom));
  }

  /** For a row whose id may be damaged beyond the search: the stream that vouches for its seal. */
  private Optional<SealedRow> atItsOwner(SealedRow stray) {
    if (stray instanceof SnapshotRow || joinsItsStream(stray) || pairings++ >= MAX_PAIRINGS) {
      return Optional.empty();
    }
    if (stray instanceof EventRow event) {
      return EventTable.following(sql, event)
          .<SealedRow>map(row -> row)
          .or(() ->
              HeadTable.endingAt(sql, new Link(event.previous().sequence() + 1, event.hash())))
          .or(() -> EventTable.following(sql, event.withOrdering(Long.MIN_VALUE)))
          .flatMap(
              voucher -> proven(event.withKey(voucher.streamId(), voucher.previous().sequence())));
    }
    Head head = (Head) stray;
    return head.sequence() != head.last().sequence()
        ? Optional.empty()
        : EventTable.claiming(sql, head.last().hash(), Long.MIN_VALUE, Long.MAX_VALUE)
            .flatMap(last -> proven(head.withKey(last.streamId())));
  }

  /** Spares the reading of the whole table for a row that is plainly where it belongs. */
  private boolean joinsItsStream(SealedRow row) {
    Link previous = row.previous();
    return row.hash().equals(Hash.ZERO)
        || EventTable.claimedLink(sql, row.streamId(), previous.sequence())
            .filter(previous::equals)
            .isPresent()
        || (row instanceof EventRow
            && EventTable.firstAfter(sql, row.streamId(), row.sequence())
                .filter(next -> next.previous().equals(new Link(row.sequence(), row.hash())))
                .isPresent());
  }

  /** Whether its stream has since erased or deleted it. */
  private boolean isGivenUp(SealedRow original) {
    return HeadTable.find(sql, original.streamId())
        .filter(head -> sealer.verifies(head.sealed()))
        .filter(head ->
            head.erased()
                || (original instanceof EventRow && original.sequence() <= head.deletedTo()))
        .isPresent();
  }

  private Optional<SealedRow> proven(SealedRow candidate) {
    return Optional.of(candidate).filter(row -> sealer.verifies(row.sealed()));
  }
}
