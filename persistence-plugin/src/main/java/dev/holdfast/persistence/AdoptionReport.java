package dev.holdfast.persistence;

import java.util.List;

/**
 * What one run of adoption sealed.
 *
 * @param gaps the first gap of each stream that was left unsealed and quarantined
 */
public record AdoptionReport(long streams, long events, long snapshots, List<Gap> gaps) {
  /** Events {@code first} to {@code last} of a stream are missing. */
  public record Gap(String streamId, long first, long last) {}
}
