package dev.holdfast.session;

import org.jspecify.annotations.Nullable;

/**
 * Thrown by a tool that cannot tell whether its side effect happened. The effect is then in doubt,
 * whatever its cause is and whatever was declared clean.
 */
public final class OutcomeUnknownException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public OutcomeUnknownException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
