package dev.holdfast.session.archive;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a session waits for.
 *
 * @param requestId of its unfinished turn; null if it has none
 * @param calls that turn's calls with no result
 * @param queued the requests behind that turn, in their order
 * @param halted the sessions below it, at any depth, that wait for a person
 */
public record WaitingFor(
    SessionStatus status,
    @Nullable String requestId,
    List<PendingCall> calls,
    List<Queued> queued,
    List<SessionSummary> halted) {
  static final WaitingFor NOTHING =
      new WaitingFor(SessionStatus.IDLE, null, List.of(), List.of(), List.of());

  /**
   * A stored request that has not begun. {@code from} is the session that waits for it, if one
   * does.
   */
  public record Queued(String requestId, Instant at, JsonNode request, @Nullable SessionId from) {}
}
