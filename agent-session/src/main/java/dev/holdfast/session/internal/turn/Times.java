package dev.holdfast.session.internal.turn;

import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Arithmetic on durations of any length. */
final class Times {
  /** The end of the year 9999, which every database and client can still show. */
  private static final long LAST_MILLI = 253_402_300_799_999L;

  private Times() {}

  /** In epoch milliseconds. */
  static long after(Clock clock, Duration duration) {
    long now = clock.millis();
    return now + Math.max(0, Math.min(TimeUnit.MILLISECONDS.convert(duration), LAST_MILLI - now));
  }

  /**
   * The result, or empty if it has not come within {@code limit}. An interrupt does not end the
   * wait.
   */
  static <T> Optional<T> within(Duration limit, CompletableFuture<T> result) {
    return result
        .thenApply(Optional::of)
        .completeOnTimeout(
            Optional.empty(), TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS)
        .join();
  }
}
