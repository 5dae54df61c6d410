package dev.holdfast.session;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Thrown by a tool that knows that its side effect did not happen. The effect may be retried, and
 * is otherwise recorded as failed.
 */
public class NotPerformedException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private final @Nullable Duration retryAfter;

  public NotPerformedException(String message) {
    this(message, null, null);
  }

  public NotPerformedException(String message, @Nullable Throwable cause) {
    this(message, cause, null);
  }

  /** No retry is made before {@code retryAfter} has passed. */
  public NotPerformedException(
      String message, @Nullable Throwable cause, @Nullable Duration retryAfter) {
    super(message, cause);
    this.retryAfter = retryAfter;
  }

  public final Optional<Duration> retryAfter() {
    return Optional.ofNullable(retryAfter);
  }
}
