package dev.holdfast.session.internal.record;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.holdfast.session.internal.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One thing that happened in a session. Names here are the stored format. Times are epoch
 * milliseconds.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
  @JsonSubTypes.Type(name = "turn", value = Entry.TurnStarted.class),
  @JsonSubTypes.Type(name = "call", value = Entry.Called.class),
  @JsonSubTypes.Type(name = "result", value = Entry.Completed.class),
  @JsonSubTypes.Type(name = "resend", value = Entry.Resent.class),
  @JsonSubTypes.Type(name = "doubt", value = Entry.Parked.class),
  @JsonSubTypes.Type(name = "resolve", value = Entry.Resolved.class),
  @JsonSubTypes.Type(name = "suspend", value = Entry.Suspended.class),
  @JsonSubTypes.Type(name = "signal", value = Entry.Signalled.class),
  @JsonSubTypes.Type(name = "cancel", value = Entry.Cancelled.class),
  @JsonSubTypes.Type(name = "end", value = Entry.TurnEnded.class),
  @JsonSubTypes.Type(name = "fork", value = Entry.Forked.class),
  @JsonSubTypes.Type(name = "note", value = Entry.Noted.class)
})
public sealed interface Entry {
  /** The kinds of call. */
  enum Kind {
    STEP,
    EFFECT,
    APPROVAL,
    SIGNAL,
    TIMER,
    PARALLEL,
    VERSION
  }

  /** Came from outside, under an id that makes sending it again harmless. */
  sealed interface Action extends Entry {
    String id();
  }

  record TurnStarted(long turn, String requestId, Json request, long at) implements Entry {}

  /**
   * The turn reached a call.
   *
   * @param key an effect's idempotency key
   * @param attempt names one sending of an effect; null for one that a fork took over from its
   *     parent
   * @param result present for calls that are recorded only once they are done
   */
  record Called(
      String position,
      Kind kind,
      String name,
      Json input,
      @Nullable Json key,
      @Nullable Long attempt,
      @Nullable Long deadline,
      @Nullable Result result)
      implements Entry {
    public static Called done(String position, Kind kind, String name, Json input, Result result) {
      return new Called(position, kind, name, input, null, null, null, result);
    }
  }

  record Completed(String position, Result result) implements Entry {}

  /** An effect is about to be sent again. */
  record Resent(String position, long attempt) implements Entry {}

  record Parked(String position, String cause) implements Entry {}

  /**
   * An operator answered an approval or an effect in doubt. With no result, the effect may be sent
   * again.
   */
  record Resolved(String id, String position, String operator, @Nullable Result result)
      implements Action {}

  /** The turn's code stopped, blocked on these calls. */
  record Suspended(List<String> awaiting, boolean sawCancel) implements Entry {}

  record Signalled(String id, String name, Json value) implements Action {}

  record Cancelled(String id, String operator, String reason) implements Action {}

  /**
   * The turn's reply or failure, its changes to the state, and the digest of the state after them.
   */
  record TurnEnded(Result result, List<Change> changes, String digest) implements Entry {}

  record Forked(
      String id, String parent, long turn, String operator, List<Change> changes, String digest)
      implements Action {}

  record Noted(String id, String operator, String action) implements Action {}
}
