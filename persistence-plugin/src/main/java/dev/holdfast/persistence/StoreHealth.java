package dev.holdfast.persistence;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How far the background work has come.
 *
 * @param scrubPosition the phase and stream that the scrubber is at; null between passes
 * @param verifiedAt when the last complete scrub began; null if none has finished
 * @param mirror null if there is none
 */
public record StoreHealth(
    @Nullable String scrubPosition, @Nullable Instant verifiedAt, @Nullable MirrorLag mirror) {
  /** This node's writes that the mirror does not have yet. */
  public record MirrorLag(boolean reachable, int streams, Duration oldest) {}
}
