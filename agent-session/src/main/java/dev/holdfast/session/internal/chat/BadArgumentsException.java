package dev.holdfast.session.internal.chat;

import dev.holdfast.session.NotPerformedException;
import org.jspecify.annotations.Nullable;

/** The model's arguments do not fit its tool, which therefore did not run. */
public final class BadArgumentsException extends NotPerformedException {
  private static final long serialVersionUID = 1;

  public BadArgumentsException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
