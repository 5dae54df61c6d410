package dev.holdfast.guard.receipt;

import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.gate.Region;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The account of one damaged record, or of one run of missing records.
 *
 * @param owner the stream that the record belongs to
 * @param region which record: its name, class and sequence numbers
 * @param flips the changed bits; empty while they are unknown, and for missing records
 * @param lastKnownGood the record's write, or the last verification that it passed
 * @param source what supplied the original, or why nothing could
 */
public record Receipt(
    String owner,
    Region region,
    DamageKind kind,
    @Nullable Long storedCrc,
    @Nullable Long computedCrc,
    List<Flip> flips,
    @Nullable Instant lastKnownGood,
    Instant issuedAt,
    String node,
    Evidence evidence,
    Outcome outcome,
    String source) {

  private static final int FLIPS_IN_SUMMARY = 8;

  public Receipt {
    flips = List.copyOf(flips);
  }

  /** The damage in one line, such as {@code event 7: flip at event_payload byte 12 bit 3}. */
  public String summary() {
    String record = region.name();
    if (region.medium() == Region.Medium.STORAGE && region.first() > 0) {
      record +=
          " " + region.first() + (region.last() > region.first() ? " to " + region.last() : "");
    }
    String damage = kind.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    if (flips.isEmpty()) {
      return record
          + ": "
          + damage
          + (kind == DamageKind.FLIP ? ", bits unknown until a source supplies the original" : "");
    }
    String shown =
        flips.stream()
            .limit(FLIPS_IN_SUMMARY)
            .map(Flip::toString)
            .collect(Collectors.joining(", "));
    return record
        + ": "
        + damage
        + " at "
        + shown
        + (flips.size() > FLIPS_IN_SUMMARY ? " and more" : "");
  }
}
