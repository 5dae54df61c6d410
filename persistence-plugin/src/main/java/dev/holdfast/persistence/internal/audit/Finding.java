package dev.holdfast.persistence.internal.audit;

import dev.holdfast.guard.attribution.Attribution;
import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.gate.Directive;
import dev.holdfast.guard.gate.Gates;
import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionClass;
import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.receipt.Evidence;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.SealedRow;
import dev.holdfast.persistence.internal.sql.Table;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One damaged record, or one run of missing ones.
 *
 * @param owner the stream that it belongs to, which a damaged key no longer shows
 * @param halts whether the owner must stop until it is repaired
 * @param found the row as it is stored; null if it is missing
 * @param original what the row was, if its own bytes prove that
 * @param wanted for events, the link that a copy must lead up to; for a head, the event that it
 *     must reach
 */
public record Finding(
    String owner,
    Part part,
    DamageKind kind,
    long first,
    long last,
    boolean halts,
    @Nullable SealedRow found,
    @Nullable SealedRow original,
    @Nullable Link wanted) {

  /** The kinds of stored record. */
  public enum Part {
    EVENT,
    HEAD,
    SNAPSHOT,
    TAGS;

    public Region region(long first, long last, boolean critical) {
      return new Region(
          name().toLowerCase(Locale.ROOT),
          Region.Medium.STORAGE,
          critical ? RegionClass.CRITICAL : RegionClass.REGENERABLE,
          first,
          last);
    }

    public Table table() {
      return switch (this) {
        case EVENT -> Table.EVENT_JOURNAL;
        case HEAD -> Table.HOLDFAST_HEAD;
        case SNAPSHOT -> Table.SNAPSHOT;
        case TAGS -> Table.EVENT_TAG;
      };
    }

    static Part of(SealedRow row) {
      return row instanceof EventRow ? EVENT : row instanceof Head ? HEAD : SNAPSHOT;
    }
  }

  /** A row that does not match its seal. The gates decide whether that halts its stream. */
  static Finding altered(
      SealedRow found, @Nullable SealedRow original, boolean critical, @Nullable Link wanted) {
    SealedRow truth = original == null ? found : original;
    Part part = Part.of(found);
    long sequence = part == Part.HEAD ? 0 : truth.sequence();
    Sealed sealed = found.sealed();
    // A forger can make the CRC match, so a failed hash alone counts as no checksum at all.
    Long storedCrc = sealed.storedCrc() == sealed.computedCrc() ? null : sealed.storedCrc();
    Directive directive =
        Gates.DEFAULT
            .decide(part.region(sequence, sequence, critical), storedCrc, sealed::computedCrc)
            .directive();
    return new Finding(
        truth.streamId(),
        part,
        DamageKind.FLIP,
        sequence,
        sequence,
        directive != Directive.REDERIVE,
        found,
        original,
        wanted);
  }

  /** An intact row that does not belong to its stream's history, and on which nothing depends. */
  static Finding foreign(SealedRow row) {
    return new Finding(
        row.streamId(),
        Part.of(row),
        DamageKind.BROKEN_CHAIN,
        row.sequence(),
        row.sequence(),
        false,
        row,
        null,
        null);
  }

  /** A damaged row whose owner has since erased, deleted or replaced it. */
  static Finding leftover(SealedRow row, String owner) {
    long sequence = row instanceof Head ? 0 : row.sequence();
    return new Finding(
        owner, Part.of(row), DamageKind.FLIP, sequence, sequence, false, row, null, null);
  }

  /** A stream that is in use although a copy of the store holds its tombstone. */
  public static Finding unerased(String owner) {
    return missing(owner, Part.HEAD, DamageKind.ROLLBACK, 0, 0, true, null);
  }

  /** Whether the row is stored under another id than its owner's. */
  public boolean isStray() {
    return found != null && !found.streamId().equals(owner);
  }

  static Finding missing(
      String owner,
      Part part,
      DamageKind kind,
      long first,
      long last,
      boolean halts,
      @Nullable Link wanted) {
    return new Finding(owner, part, kind, first, last, halts, null, null, wanted);
  }

  Finding halting() {
    return new Finding(owner, part, kind, first, last, true, found, original, wanted);
  }

  public Finding narrowedTo(long newFirst, long newLast) {
    return new Finding(owner, part, kind, newFirst, newLast, halts, found, original, wanted);
  }

  /**
   * The account of this damage.
   *
   * @param truth the original from any source, by which the flips are named
   * @param verifiedAt when the last full scrub before the discovery began; 0 for never
   */
  public Receipt receipt(
      @Nullable SealedRow truth, long verifiedAt, String node, Outcome outcome, String source) {
    Sealed damaged = found == null ? null : found.sealed();
    List<Flip> flips =
        damaged == null || truth == null || kind != DamageKind.FLIP
            ? List.of()
            : Attribution.flips(truth.sealed(), damaged, truth.fieldNames());
    // A scrub says nothing of a record that may have been written after it.
    long good =
        truth != null
            ? Math.max(verifiedAt, truth.timestamp())
            : found != null && found.timestamp() <= verifiedAt ? verifiedAt : 0;
    return new Receipt(
        owner,
        part.region(first, last, halts),
        kind,
        damaged == null ? null : damaged.storedCrc(),
        damaged == null ? null : damaged.computedCrc(),
        flips,
        good == 0 ? null : Instant.ofEpochMilli(good),
        Instant.now(),
        node,
        damaged == null ? Evidence.NONE : new Evidence(damaged.bytes()),
        outcome,
        source);
  }
}
