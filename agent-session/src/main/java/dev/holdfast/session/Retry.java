package dev.holdfast.session;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/**
 * When a step that failed, or an effect that was not performed, is tried again. A receiver's {@code
 * Retry-After} lengthens a pause, even past the cap, to at most a day.
 *
 * @param attempts how often the call is tried in all
 * @param backoff the pause after the first failure, which then doubles
 * @param cap the longest pause
 * @param jitter from 0 to 1: each pause is shortened by a random share of up to this much
 * @param retryable which exceptions are worth another attempt
 */
public record Retry(
    int attempts, Duration backoff, Duration cap, double jitter, Predicate<Exception> retryable) {
  public static final Retry NEVER = upTo(1, Duration.ofMillis(200));

  public Retry {
    if (attempts < 1 || backoff.isNegative() || cap.isNegative() || !(jitter >= 0 && jitter <= 1)) {
      throw new IllegalArgumentException(
          "A retry policy needs at least one attempt, a back-off and a cap that are not negative, and a jitter from 0 to 1");
    }
  }

  /**
   * Retries every failure, with a jitter of 0.2, and a cap of a minute or {@code backoff} if that
   * is longer.
   */
  public static Retry upTo(int attempts, Duration backoff) {
    return new Retry(
        attempts,
        backoff,
        Collections.max(List.of(backoff, Duration.ofMinutes(1))),
        0.2,
        failure -> true);
  }

  public Retry withCap(Duration newCap) {
    return new Retry(attempts, backoff, newCap, jitter, retryable);
  }

  public Retry withJitter(double newJitter) {
    return new Retry(attempts, backoff, cap, newJitter, retryable);
  }

  public Retry onlyIf(Predicate<Exception> newRetryable) {
    return new Retry(attempts, backoff, cap, jitter, newRetryable);
  }
}
