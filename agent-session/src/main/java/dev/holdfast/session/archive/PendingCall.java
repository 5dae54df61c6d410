package dev.holdfast.session.archive;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Failure;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A call of the unfinished turn that has no result yet.
 *
 * @param id by which an operator names the call: its turn, its position and, from an effect's
 *     second, the attempt
 * @param key an effect's idempotency key
 * @param deadline when its wait or its back-off ends
 * @param doubt why an effect is in doubt; null if it is not
 * @param failure what its last failed attempt threw
 */
public record PendingCall(
    String id,
    Kind kind,
    String name,
    JsonNode input,
    @Nullable String key,
    @Nullable Instant deadline,
    @Nullable String doubt,
    @Nullable Failure failure) {
  /** What is awaited. */
  public enum Kind {
    /** A step that is to be tried again. */
    STEP,
    EFFECT,
    APPROVAL,
    SIGNAL,
    TIMER,
    /** A request to the session that the call names. */
    CHILD,
    /** The next request to this session, which the turn will answer. */
    REQUEST,
    /** A place under the limit that is the call's input. */
    LIMIT
  }
}
