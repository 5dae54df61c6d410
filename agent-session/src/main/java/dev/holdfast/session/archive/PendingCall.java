package dev.holdfast.session.archive;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A call of the unfinished turn that has no result yet.
 *
 * @param id the turn and the position in it, by which an operator names the call
 * @param key an effect's idempotency key
 * @param doubt why an effect is in doubt; null if it is not
 */
public record PendingCall(
    String id,
    Kind kind,
    String name,
    JsonNode input,
    @Nullable String key,
    @Nullable Instant deadline,
    @Nullable String doubt) {
  /** What is awaited. */
  public enum Kind {
    EFFECT,
    APPROVAL,
    SIGNAL,
    TIMER
  }
}
