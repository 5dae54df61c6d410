package dev.holdfast.session.archive;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.TokenTotals;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A request, a call with all its attempts, a reply, or something that was done to the session. A
 * value of over 20,000 bytes is cut.
 *
 * @param sequence the record in which it begins
 * @param name a call's name; otherwise the record's own summary
 * @param outcome how a call ended, or what it waits for, in a few words
 * @param output a call's result, a model's words, a reply or a failure's message
 * @param session the session that it came from or went to
 */
public record ConversationLine(
    long sequence,
    Instant at,
    long turn,
    Kind kind,
    String name,
    JsonNode input,
    State state,
    String outcome,
    JsonNode output,
    int attempts,
    TokenTotals tokens,
    @Nullable SessionId session) {
  /** What the line is about. */
  public enum Kind {
    REQUEST,
    MODEL,
    STEP,
    EFFECT,
    APPROVAL,
    CHILD,
    WAIT,
    REPLY,
    NOTE
  }

  /** How far it has come. */
  public enum State {
    OPEN,
    DONE,
    IN_DOUBT,
    FAILED
  }
}
