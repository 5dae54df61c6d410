package dev.holdfast.session;

import org.jspecify.annotations.Nullable;

/**
 * Thrown by a tool that cannot tell whether its side effect happened. The effect is then in doubt,
 * as it is after the JDK's own exceptions for a timeout or a broken connection. Any other exception
 * is recorded as the effect's failure.
 */
public final class OutcomeUnknownException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public OutcomeUnknownException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
