package dev.holdfast.persistence;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a stream's owner wants to be found by. Both parts are sealed in the head, and indexed.
 *
 * @param label at most 32 characters; null for none
 * @param wakeAt when the stream is due, to the millisecond; null for never
 */
public record StreamStatus(@Nullable String label, @Nullable Instant wakeAt) {
  public static final StreamStatus NONE = new StreamStatus(null, null);

  public StreamStatus {
    if (label != null && label.length() > 32) {
      throw new IllegalArgumentException("A status label has at most 32 characters: " + label);
    }
    wakeAt = wakeAt == null ? null : Instant.ofEpochMilli(wakeAt.toEpochMilli());
  }

  /** An event that sets its stream's status in the transaction that stores it. */
  public interface Carrier {
    StreamStatus streamStatus();
  }

  /**
   * The status of a stream that may lack up to {@code events} of its last events, until it is next
   * written.
   */
  public static StreamStatus afterLoss(long events, Instant now) {
    return new StreamStatus(events == 0 ? null : "lost-" + events, now);
  }

  /** The number that {@link #afterLoss} was given; otherwise 0. */
  public long lostEvents() {
    return label != null && label.matches("lost-\\d{1,18}")
        ? Long.parseLong(label.substring("lost-".length()))
        : 0;
  }

  /** Whether its label is absent or {@code idle}, which says that no work is unfinished. */
  public boolean isAtRest() {
    return label == null || label.equals("idle");
  }
}
