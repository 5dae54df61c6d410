package dev.holdfast.session;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * For a tool whose HTTP client returns an error status and does not throw. A 4xx other than 408 and
 * 409 says that the effect was not performed. Any other status leaves it in doubt.
 */
public final class HttpStatusException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private final int status;
  private final @Nullable String retryAfter;

  /** {@code retryAfter} is the answer's {@code Retry-After} header, if it has one. */
  public HttpStatusException(int status, @Nullable String retryAfter) {
    super("The receiver answered " + status);
    this.status = status;
    this.retryAfter = retryAfter;
  }

  public int status() {
    return status;
  }

  public Optional<String> retryAfter() {
    return Optional.ofNullable(retryAfter);
  }
}
