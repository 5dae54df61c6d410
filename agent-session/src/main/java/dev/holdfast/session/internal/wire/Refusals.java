package dev.holdfast.session.internal.wire;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.wire.Answer.Refusal;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Says in a caller's terms why a session cannot serve it. */
public final class Refusals {
  private Refusals() {}

  /** Empty for trouble that may pass. */
  public static Optional<Refusal> of(SessionId id, @Nullable Throwable trouble) {
    if (trouble instanceof DamagedStreamException damaged) {
      return Optional.of(
          Refusal.of(
              Refusal.Kind.QUARANTINED,
              "Session "
                  + id
                  + " is quarantined ("
                  + damaged.damage()
                  + "). It resumes by itself once it is repaired."));
    } else if (trouble instanceof ErasedStreamException) {
      return Optional.of(
          Refusal.of(
              Refusal.Kind.ERASED,
              "Session " + id + " was erased, and its id cannot be used again"));
    } else if (trouble instanceof StoreSetupException) {
      return Optional.of(refused(String.valueOf(trouble.getMessage())));
    }
    return trouble == null ? Optional.empty() : of(id, trouble.getCause());
  }

  public static Answer answerTo(SessionId id, Throwable trouble) {
    Throwable cause =
        trouble instanceof CompletionException && trouble.getCause() != null
            ? trouble.getCause()
            : trouble;
    return of(id, cause)
        .<Answer>map(refusal -> refusal)
        .orElseGet(
            () ->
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
    return Refusal.of(
        Refusal.Kind.PARKED,
        "Effect "
            + turn.callId(call)
            + " ("
            + call.called().name()
            + ") of session "
            + id
            + " is in doubt: "
            + call.doubt()
            + ". Resolve it, then ask again.");
  }

  public static Answer outcome(Result result) {
    return result.hasFailed()
        ? new Refusal(Refusal.Kind.TURN_FAILED, "", result.readFailure(), null)
        : new Answer.Replied(requireNonNull(result.value()));
  }
}
