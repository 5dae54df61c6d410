package dev.holdfast.session.internal.record;

import dev.holdfast.session.internal.json.Json;
import org.jspecify.annotations.Nullable;

/**
 * A message to another session. The fold puts it in its sender's books, where it stays until its
 * receiver has stored it.
 *
 * @param key tells it from the sender's other mail
 * @param id of the request or the signal that it is, or is about
 * @param name a signal's name; otherwise the position of the call that waits for the request, if
 *     one does
 * @param result the request or the signal's value; for a report, the request's outcome
 * @param context a request's
 */
public record Mail(
    String key,
    Type type,
    String to,
    String id,
    @Nullable String name,
    @Nullable Result result,
    @Nullable Json context) {
  /** What the receiver is to do. */
  public enum Type {
    REQUEST,
    SIGNAL,
    CANCEL,
    REPORT
  }
}
