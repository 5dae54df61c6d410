package dev.holdfast.session.internal.session;

import dev.holdfast.session.Divergence;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Request;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a {@link SessionMachine} wants done. */
sealed interface Order {
  /** Has the actor store a record. No input comes before its {@link Input.Persisted}. */
  record Persist(List<Entry> entries, List<Order> whenDurable) implements Order {}

  /**
   * Runs the turn's code against {@code state}.
   *
   * @param opening the entry that makes the turn this process's, if that is yet to be written
   * @param writeAtOnce a caller waits for that entry alone
   */
  record StartRun(SessionState state, @Nullable Entry opening, boolean writeAtOnce)
      implements Order {}

  record CancelRun(Entry.Cancelled cancelled) implements Order {}

  /** Lets the run finish its effects in flight, and begin nothing new. */
  record StopRun() implements Order {}

  record CheckOwner(long owner) implements Order {}

  /** Sets the head's status, for a turn that diverged again and so has nothing to record. */
  record MarkDiverged(Divergence divergence) implements Order {}

  record ReportDivergence(Divergence divergence) implements Order {}

  record Reply(Request.Caller caller, Answer answer) implements Order {}

  /** Answers a request for the state or its regions. */
  record Read(Request request) implements Order {}

  /** Tells each caller that waits for a reply why no turn can go on. */
  record RefuseAsks(Answer.Refusal why) implements Order {}

  /** Sends a tick now. */
  record Continue() implements Order {}

  /**
   * Take this request again once the session is loaded. Its caller's retry could find it gone, and
   * loading anew.
   */
  record Defer(Request request) implements Order, Message {}

  /** Sends a tick when something may next be due, or has an idle session passivated. */
  record Rest(long now) implements Order {}

  /** Stops the actor. The next one folds the journal afresh. */
  record Stop(@Nullable Throwable cause) implements Order {}
}
