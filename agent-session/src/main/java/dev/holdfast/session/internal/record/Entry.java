package dev.holdfast.session.internal.record;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.holdfast.session.ModelUse;
import dev.holdfast.session.internal.json.Json;
import java.util.List;
import java.util.Map;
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
  @JsonSubTypes.Type(name = "retry", value = Entry.Retrying.class),
  @JsonSubTypes.Type(name = "aside", value = Entry.SetAside.class),
  @JsonSubTypes.Type(name = "keep", value = Entry.Kept.class),
  @JsonSubTypes.Type(name = "use", value = Entry.Used.class),
  @JsonSubTypes.Type(name = "claim", value = Entry.Claimed.class),
  @JsonSubTypes.Type(name = "release", value = Entry.Released.class),
  @JsonSubTypes.Type(name = "lost", value = Entry.Lost.class),
  @JsonSubTypes.Type(name = "file", value = Entry.Filed.class),
  @JsonSubTypes.Type(name = "unpause", value = Entry.Unpaused.class),
  @JsonSubTypes.Type(name = "resume", value = Entry.Resumed.class),
  @JsonSubTypes.Type(name = "doubt", value = Entry.Parked.class),
  @JsonSubTypes.Type(name = "resolve", value = Entry.Resolved.class),
  @JsonSubTypes.Type(name = "suspend", value = Entry.Suspended.class),
  @JsonSubTypes.Type(name = "signal", value = Entry.Signalled.class),
  @JsonSubTypes.Type(name = "cancel", value = Entry.Cancelled.class),
  @JsonSubTypes.Type(name = "end", value = Entry.TurnEnded.class),
  @JsonSubTypes.Type(name = "queue", value = Entry.Queued.class),
  @JsonSubTypes.Type(name = "withdraw", value = Entry.Withdrawn.class),
  @JsonSubTypes.Type(name = "delivered", value = Entry.Delivered.class),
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
    /** A group of branches. Once one of them has decided it, its result is that one's number. */
    PARALLEL,
    VERSION,
    /** A request to the session that it names, whose outcome is its result. */
    CHILD,
    /** The same, without waiting. Its result is the request's id. */
    START,
    /** A signal to the session that it names. Its result is the signal's name. */
    SEND,
    /** A wait for a queued request. Its result is that request's {@link Queued} entry. */
    REQUEST,
    /** Its result is the outcome of the request that it names, which the turn took. */
    REPLY,
    /** Gives back the signal that a cancelled branch took at the position in its input. */
    RETURN;

    /** Whether such a call gets its result from outside the turn's code. */
    public boolean isWait() {
      return this == APPROVAL
          || this == SIGNAL
          || this == TIMER
          || this == CHILD
          || this == REQUEST;
    }
  }

  /** The call of another session that waits for a request's outcome. */
  record Origin(String session, String position) {}

  /** The call at {@code position} has no place yet under {@code limit}. */
  record Held(String position, String name, String limit) {}

  /** Came from outside, under an id that makes sending it again harmless. */
  sealed interface Action extends Entry {
    String id();
  }

  /** {@code owner} is the process that runs the turn. A record of format r1 has none. */
  record TurnStarted(
      long turn,
      String requestId,
      Json request,
      long at,
      @Nullable Long owner,
      @Nullable Origin origin,
      @Nullable Json context)
      implements Entry {
    public Queued asQueued() {
      return new Queued(requestId, request, at, origin, context);
    }
  }

  /** A request was stored, to run after those before it. */
  record Queued(
      String requestId, Json request, long at, @Nullable Origin origin, @Nullable Json context)
      implements Entry {}

  /** A queued request will never run, and {@code failure} is its outcome. */
  record Withdrawn(String id, String requestId, Json failure) implements Action {}

  /** The {@link Mail} with these numbers has been stored by its receivers. */
  record Delivered(List<Long> mail) implements Entry {}

  /** The turn belongs to this process until it suspends, ends or is released. */
  record Claimed(long owner) implements Entry {}

  /**
   * A run stopped short, and the turn belongs to no process.
   *
   * @param failure why, if it was an Error or the death of its process
   * @param retryAt when a turn that is stuck or diverged is tried again
   */
  record Released(@Nullable Json failure, boolean diverged, @Nullable Long retryAt)
      implements Entry {}

  /**
   * The turn reached a call.
   *
   * @param key an effect's idempotency key, or the id of a message to another session
   * @param attempt names one sending of an effect; null for one that a fork took over from its
   *     parent
   * @param result present for calls that are recorded only once they are done
   * @param context what a child is to get, and what the span of a wait needs
   */
  record Called(
      String position,
      Kind kind,
      String name,
      Json input,
      @Nullable Json key,
      @Nullable Long attempt,
      @Nullable Long deadline,
      @Nullable Result result,
      @Nullable Json context)
      implements Entry {
    public Called(
        String position,
        Kind kind,
        String name,
        Json input,
        @Nullable Json key,
        @Nullable Long attempt,
        @Nullable Long deadline,
        @Nullable Result result) {
      this(position, kind, name, input, key, attempt, deadline, result, null);
    }

    public static Called done(String position, Kind kind, String name, Json input, Result result) {
      return new Called(position, kind, name, input, null, null, null, result);
    }

    public Called with(@Nullable Result newResult) {
      return new Called(position, kind, name, input, key, attempt, deadline, newResult, context);
    }
  }

  record Completed(String position, Result result) implements Entry {}

  /**
   * An attempt gave no result, and another follows at {@code retryAt}.
   *
   * @param failure null if nothing was thrown, as when the process died
   * @param doubt why the effect is in doubt; null if no attempt so far was performed
   */
  record Retrying(String position, @Nullable Json failure, @Nullable String doubt, long retryAt)
      implements Entry {}

  /**
   * An effect is about to be sent again. With {@code notPerformed}, its provider has no trace of
   * it.
   */
  record Resent(
      String position,
      long attempt,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean notPerformed)
      implements Entry {}

  /** An effect in doubt waits for an operator. {@code failure} is what its last attempt threw. */
  record Parked(String position, String cause, @Nullable Json failure) implements Entry {}

  /**
   * An operator answered an approval or an effect in doubt. With no result, the effect may be sent
   * again, and with {@code notPerformed} it is no longer in doubt.
   */
  record Resolved(
      String id,
      String position,
      String operator,
      @Nullable Result result,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean notPerformed)
      implements Action {}

  /** The signal that a wait was given does not fit its type, so it waits for the next. */
  record SetAside(String position, String reason) implements Entry {}

  /** Changes to the state that take effect however the turn ends. */
  record Kept(List<Change> changes) implements Entry {}

  /** A model answered, in an attempt at the step at {@code position}. */
  record Used(String position, ModelUse use) implements Entry {}

  /** An operator had a stuck turn run now. */
  record Unpaused(String id, String operator) implements Action {}

  /**
   * An operator reopened the last turn, which had failed.
   *
   * @param calls those that stand, with their results
   * @param changes they take back what the turn had kept, and lead to {@code digest}
   * @param earlierAttempts the most that any of the turn's effects has had, so that no call id
   *     comes twice
   */
  record Resumed(
      String id,
      String operator,
      TurnStarted started,
      List<Called> calls,
      Map<String, String> resolvedBy,
      List<Change> changes,
      String digest,
      int earlierAttempts)
      implements Action {}

  /**
   * Up to this many records that followed here were given up. {@code lostTurns} is that chunk from
   * now on.
   */
  record Lost(long records, Json lostTurns) implements Entry {}

  /** These chunks leave memory, and are looked up in this record from now on. */
  record Filed(List<Change> chunks) implements Entry {}

  /** The turn's code stopped, blocked on the recorded calls at {@code awaiting}, and on limits. */
  record Suspended(
      List<String> awaiting,
      boolean sawCancel,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Held> held)
      implements Entry {
    public Suspended {
      // It is left out when it is empty.
      held = held == null ? List.of() : held;
    }
  }

  record Signalled(String id, String name, Json value) implements Action {}

  record Cancelled(String id, String operator, String reason) implements Action {}

  /**
   * The turn's reply or failure, its changes to the state, and the digest of the state after them.
   *
   * @param notUndone the effects of a failed turn that nothing undid; null if there are none
   */
  record TurnEnded(
      Result result, List<Change> changes, String digest, @Nullable List<String> notUndone)
      implements Entry {}

  record Forked(
      String id, String parent, long turn, String operator, List<Change> changes, String digest)
      implements Action {}

  record Noted(String id, String operator, String action) implements Action {}
}
