package dev.holdfast.session.internal.entity;

import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Keys;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Answer.Refusal;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Refusals;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decides what a signal or an operator's action records, or why it is refused. */
final class Actions {
  /** Signals that nobody has taken yet, for each name. */
  private static final int MAX_QUEUED_SIGNALS = 10_000;

  /** An entry to commit before saying that it is done, or else the answer. */
  record Decision(@Nullable Entry entry, Answer answer) {
    static Decision record(Entry entry) {
      return new Decision(entry, new Answer.Done());
    }

    static Decision refuse(String message) {
      return new Decision(null, Refusals.refused(message));
    }
  }

  private Actions() {}

  static Decision decide(SessionId id, SessionState state, Command.Action action) {
    if (state.chunk(Keys.action(action.id())) != null) {
      return new Decision(null, new Answer.Done());
    }
    if (action instanceof Command.Fork fork) {
      return state.sequence() == 0
          ? Decision.record(fork.forked())
          : Decision.refuse("Session " + id + " exists already. A fork needs a new name.");
    }
    if (action instanceof Command.Signal signal) {
      long queued =
          state.count(Keys.signalsReceived(signal.name()))
              - state.count(Keys.signalsTaken(signal.name()));
      return queued < MAX_QUEUED_SIGNALS
          ? Decision.record(new Entry.Signalled(signal.id(), signal.name(), signal.value()))
          : new Decision(
              null,
              Refusal.of(
                  Refusal.Kind.OVERLOADED,
                  "Session "
                      + id
                      + " already holds "
                      + queued
                      + " signals named "
                      + signal.name()));
    }
    if (state.sequence() == 0) {
      return new Decision(null, Refusal.of(Refusal.Kind.NOT_FOUND, "There is no session " + id));
    }
    if (action instanceof Command.Note note) {
      return Decision.record(new Entry.Noted(note.id(), note.operator(), note.action()));
    }
    OpenTurn open = state.open();
    if (action instanceof Command.Cancel cancel) {
      return open == null
          ? Decision.refuse("Session " + id + " has no unfinished turn to cancel")
          : open.cancelled() != null
              ? new Decision(null, new Answer.Done())
              : Decision.record(
                  new Entry.Cancelled(cancel.id(), cancel.operator(), cancel.reason()));
    }
    if (action instanceof Command.Approve approve) {
      return position(open, approve.callId(), call -> call.called().kind() == Entry.Kind.APPROVAL)
          .map(
              position ->
                  Decision.record(
                      new Entry.Resolved(
                          approve.id(), position, approve.operator(), Result.of(approve.answer()))))
          .orElseGet(
              () ->
                  Decision.refuse(
                      "Session "
                          + id
                          + " is not awaiting approval "
                          + approve.callId()
                          + ". It may have been answered already."));
    }
    Command.Resolve resolve = (Command.Resolve) action;
    return position(open, resolve.callId(), call -> call.doubt() != null)
        .map(
            position ->
                Decision.record(
                    new Entry.Resolved(
                        resolve.id(), position, resolve.operator(), resolve.result())))
        .orElseGet(
            () ->
                Decision.refuse(
                    "Session "
                        + id
                        + " has no effect "
                        + resolve.callId()
                        + " in doubt. It may have been resolved already."));
  }

  private static Optional<String> position(
      @Nullable OpenTurn open, String callId, Predicate<RecordedCall> fits) {
    return open == null
        ? Optional.empty()
        : open.pending().stream()
            .filter(call -> open.callId(call).equals(callId) && fits.test(call))
            .map(call -> call.called().position())
            .findFirst();
  }
}
