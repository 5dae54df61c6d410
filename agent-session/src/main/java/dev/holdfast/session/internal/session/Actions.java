package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.ChunkQueue;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Keys;
import dev.holdfast.session.internal.turn.Cancellation;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Answer.Refusal;
import dev.holdfast.session.internal.wire.Command;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decides what a signal or an operator's action records, or why it is refused. */
final class Actions {
  /** Signals that nobody has taken yet, for each name. */
  private static final int MAX_QUEUED_SIGNALS = 10_000;

  /** The entries to commit, if any, before the answer is given. */
  record Decision(List<Entry> entries, Answer answer) {
    static final Decision DONE = new Decision(List.of(), new Answer.Done());

    static Decision record(Entry entry) {
      return new Decision(List.of(entry), new Answer.Done());
    }

    static Decision refuse(Refusal.Kind kind, String message) {
      return new Decision(List.of(), Refusal.of(kind, message));
    }
  }

  private final SessionId id;
  private final SessionState state;
  private final @Nullable OpenTurn open;

  private Actions(SessionId id, SessionState state) {
    this.id = id;
    this.state = state;
    this.open = state.open();
  }

  static Decision decide(SessionId id, SessionState state, Command.Action action) {
    return state.chunk(Keys.action(action.id())) != null
        ? Decision.DONE
        : new Actions(id, state).decide(action);
  }

  private Decision decide(Command.Action action) {
    if (action instanceof Command.Fork fork) {
      return state.sequence() == 0
          ? Decision.record(fork.forked())
          : refuse("exists already. A fork needs a new name.");
    } else if (action instanceof Command.Signal signal) {
      return signal(signal);
    } else if (action instanceof Command.Withdraw withdraw) {
      return withdraw(withdraw);
    } else if (state.sequence() == 0) {
      return Decision.refuse(Refusal.Kind.NOT_FOUND, "There is no session " + id);
    } else if (action instanceof Command.Note note) {
      return Decision.record(new Entry.Noted(note.id(), note.operator(), note.action()));
    } else if (action instanceof Command.Cancel cancel) {
      return cancel(cancel);
    } else if (action instanceof Command.Unpause unpause) {
      return open != null && open.number() == unpause.turn() && open.runs().isStuck()
          ? Decision.record(new Entry.Unpaused(unpause.id(), unpause.operator()))
          : refuse("has no stuck or failed turn " + unpause.turn() + " to resume");
    } else if (action instanceof Command.Resume resume) {
      return open == null && state.count(Keys.turn(state.turns())) == resume.end()
          ? new Decision(resume.entries(), new Answer.Done())
          : refuse("has gone on since that turn failed");
    } else if (action instanceof Command.Approve approve) {
      return position(approve.callId(), call -> call.called().kind() == Entry.Kind.APPROVAL)
          .map(position ->
              Decision.record(
                  new Entry.Resolved(
                      approve.id(),
                      position,
                      approve.operator(),
                      Result.of(approve.answer()),
                      false)))
          .orElseGet(() ->
              refuse(
                  "is not awaiting approval "
                      + approve.callId()
                      + ". It may have been answered already."));
    }
    Command.Resolve resolve = (Command.Resolve) action;
    return position(resolve.callId(), RecordedCall::parked)
        .map(position ->
            Decision.record(
                new Entry.Resolved(
                    resolve.id(),
                    position,
                    resolve.operator(),
                    resolve.result(),
                    resolve.notPerformed())))
        .orElseGet(() ->
            refuse(
                "has no effect "
                    + resolve.callId()
                    + " in doubt. It may have been resolved already, or sent again since."));
  }

  /** Whether the call at {@code position} is that of this request, and has no result. */
  static boolean awaitsReport(SessionState state, String position, String requestId) {
    RecordedCall call = state.open() == null ? null : state.open().calls().get(position);
    return call != null
        && call.result() == null
        && call.called().kind() == Entry.Kind.CHILD
        && requireNonNull(call.called().key()).asText().equals(requestId);
  }

  private Decision withdraw(Command.Withdraw withdraw) {
    String requestId = withdraw.requestId();
    if (ChunkQueue.REQUESTS.find(state, requestId).isPresent()) {
      return Decision.record(
          new Entry.Withdrawn(
              withdraw.id(),
              requestId,
              RecordCodec.write(Cancellation.withdrawal(withdraw.operator()))));
    }
    if (!withdraw.orCancel()) {
      return refuse("has no request " + requestId + " in its queue. It may have begun already.");
    }
    return open != null && open.started().requestId().equals(requestId)
        ? cancel(new Command.Cancel(withdraw.id(), null, withdraw.operator(), ""))
        : Decision.DONE;
  }

  private Decision signal(Command.Signal signal) {
    long queued =
        state.count(Keys.signalsReceived(signal.name()))
            - state.count(Keys.signalsTaken(signal.name()));
    return queued < MAX_QUEUED_SIGNALS
        ? Decision.record(new Entry.Signalled(signal.id(), signal.name(), signal.value()))
        : Decision.refuse(
            Refusal.Kind.OVERLOADED,
            "Session " + id + " already holds " + queued + " signals named " + signal.name());
  }

  private Decision cancel(Command.Cancel cancel) {
    if (open == null) {
      return refuse("has no unfinished turn to cancel");
    }
    if (cancel.turn() != null && cancel.turn() != open.number()) {
      return refuse(
          "is in turn "
              + open.number()
              + ", not in turn "
              + cancel.turn()
              + ". Nothing was cancelled.");
    }
    return open.cancelled() != null
        ? Decision.DONE
        : Decision.record(new Entry.Cancelled(cancel.id(), cancel.operator(), cancel.reason()));
  }

  private Decision refuse(String why) {
    return Decision.refuse(Refusal.Kind.REFUSED, "Session " + id + " " + why);
  }

  private Optional<String> position(String callId, Predicate<RecordedCall> fits) {
    OpenTurn turn = open;
    return turn == null
        ? Optional.empty()
        : turn.pending().stream()
            .filter(call -> turn.callId(call).equals(callId) && fits.test(call))
            .map(call -> call.called().position())
            .findFirst();
  }
}
