package dev.holdfast.session;

import java.io.Serializable;
import java.util.Objects;

/** An exception as it is recorded: the name of its class, and its message. */
public record Failure(String type, String message) implements Serializable {
  private static final int MAX_MESSAGE_CHARS = 16_384;

  public static Failure of(Throwable thrown) {
    String message = Objects.requireNonNullElse(thrown.getMessage(), "");
    return new Failure(
        thrown.getClass().getName(),
        message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARS)));
  }

  @Override
  public String toString() {
    return message.isEmpty() ? type : type + ": " + message;
  }
}
