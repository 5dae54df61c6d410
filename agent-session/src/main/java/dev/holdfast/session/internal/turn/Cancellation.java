package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Chunks;

/** How a cancelled turn ends. */
public final class Cancellation {
  private Cancellation() {}

  public static Failure withdrawal(String operator) {
    return new Failure(SessionException.TurnFailed.CANCELLED, "withdrawn by " + operator);
  }

  static Failure failure(Entry.Cancelled cancelled) {
    return new Failure(
        SessionException.TurnFailed.CANCELLED,
        "by "
            + cancelled.operator()
            + (cancelled.reason().isEmpty() ? "" : ": " + cancelled.reason()));
  }

  /** The end of a cancelled turn whose code cannot run, from its record alone. */
  public static Entry.TurnEnded withoutCode(SessionState state, String why) {
    OpenTurn open = requireNonNull(state.open());
    DoneEffects effects = new DoneEffects(open.number());

    for (RecordedCall call : open.calls().values()) {
      Result result = call.result();

      if (call.called().key() != null
          && !call.isCompensation()
          && (result == null ? call.isUnsettled() : !result.hasFailed() && !result.isNone())) {
        effects.add(
            call.called().position(),
            call.called().name()
                + (result != null
                    ? ""
                    : call.called().kind() == Entry.Kind.CHILD ? " (unfinished)" : " (in doubt)"));
      }
    }
    Chunks values = state.values();
    for (Change change : open.keptChanges()) {
      Json value = open.valueOf(change);
      values = values.with(change.key(), value == null ? null : value.read());
    }
    Failure failure = failure(requireNonNull(open.cancelled()));
    return new Entry.TurnEnded(
        Result.failed(
            failure.withMessage(
                failure.message()
                    + "; "
                    + why
                    + (open.hasCompensation()
                        ? ", so its compensations may not all have run"
                        : ", so no compensation ran"))),
        open.keptChanges(),
        values.digest(),
        effects.names());
  }
}
