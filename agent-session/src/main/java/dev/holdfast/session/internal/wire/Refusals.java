package dev.holdfast.session.internal.wire;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.Runs;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.wire.Answer.Refusal;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says in a caller's terms why a session cannot serve it. */
public final class Refusals {
  private Refusals() {}

  /** Empty for trouble that may pass. */
  public static Optional<Refusal> of(SessionId id, @Nullable Throwable trouble) {
    return switch (trouble) {
      case null -> Optional.empty();
      case DamagedStreamException damaged ->
          Optional.of(
              Refusal.of(
                  Refusal.Kind.QUARANTINED,
                  "Session "
                      + id
                      + " is quarantined ("
                      + damaged.damage()
                      + "). It resumes by itself once it is repaired."));
      case ErasedStreamException _ ->
          Optional.of(
              Refusal.of(
                  Refusal.Kind.ERASED,
                  "Session " + id + " was erased, and its id cannot be used again"));
      case StoreSetupException _ -> Optional.of(refused(String.valueOf(trouble.getMessage())));
      default -> of(id, trouble.getCause());
    };
  }

  public static Answer answerTo(SessionId id, Throwable trouble) {
    Throwable cause = Futures.cause(trouble);
    return of(id, cause)
        .<Answer>map(refusal -> refusal)
        .orElseGet(() ->
            new Answer.Retry(
                cause instanceof StoreException
                    ? String.valueOf(cause.getMessage())
                    : cause.getClass().getName()));
  }

  public static Refusal refused(String message) {
    return Refusal.of(Refusal.Kind.REFUSED, message);
  }

  public static Refusal otherBody(SessionId id, String requestId) {
    return refused(
        "Session "
            + id
            + " already has request "
            + requestId
            + ", with another body. Use a new request id.");
  }

  public static Refusal parked(SessionId id, OpenTurn turn) {
    RecordedCall call =
        turn.pending().stream()
            .filter(pending -> pending.doubt() != null)
            .findFirst()
            .orElseThrow();
    Failure failure = RecordCodec.readFailureIfAny(call.tries().failure());
    return Refusal.of(
        Refusal.Kind.PARKED,
        inDoubt(id, turn, call)
            + (failure == null ? "" : ". Its last failure was " + failure)
            + ". Resolve it, then ask again.",
        failure);
  }

  /** Quotes no values. */
  public static String inDoubt(SessionId id, OpenTurn turn, RecordedCall call) {
    return "Effect "
        + turn.callId(call)
        + " ("
        + call.called().name()
        + ") of session "
        + id
        + " is in doubt: "
        + call.doubt();
  }

  public static Refusal stuck(SessionId id, OpenTurn turn) {
    return Refusal.of(
        Refusal.Kind.STUCK, whyStuck(id, turn), RecordCodec.readFailureIfAny(turn.runs().cause()));
  }

  /** Quotes no values. */
  public static String whyStuck(SessionId id, OpenTurn turn) {
    Runs runs = turn.runs();
    return "Turn "
        + turn.number()
        + " of session "
        + id
        + " is stuck: "
        + runs.stalls()
        + " runs got no further, the last because of "
        + RecordCodec.readFailure(requireNonNull(runs.cause())).type()
        + ". It runs again at "
        + Instant.ofEpochMilli(requireNonNull(runs.retryAt()))
        + ". Mend the cause and resume it, or cancel it.";
  }

  public static Refusal diverged(Divergence divergence) {
    return new Refusal(Refusal.Kind.DIVERGED, "", null, divergence, List.of());
  }

  /** The outcome that {@code record} gives the request: its own, or else that of the turn. */
  public static Answer outcome(List<Entry> record, String requestId) {
    for (Entry entry : record) {
      if (entry instanceof Entry.Withdrawn withdrawn && withdrawn.requestId().equals(requestId)) {
        return outcome(new Result(null, withdrawn.failure(), null), null);
      }
      if (entry instanceof Entry.Called called
          && called.kind() == Entry.Kind.REPLY
          && called.name().equals(requestId)) {
        return outcome(requireNonNull(called.result()), null);
      }
    }
    return outcome((Entry.TurnEnded) record.getLast());
  }

  public static Answer outcome(Entry.TurnEnded ended) {
    return outcome(ended.result(), ended.notUndone());
  }

  private static Answer outcome(Result result, @Nullable List<String> notUndone) {
    return result.hasFailed()
        ? new Refusal(
            Refusal.Kind.TURN_FAILED,
            "",
            result.readFailure(),
            null,
            Objects.requireNonNullElse(notUndone, List.of()))
        : new Answer.Replied(requireNonNull(result.value()));
  }
}
