package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Call;
import dev.holdfast.session.Failure;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.Progress;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.failure.Outcomes;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Takes one effect from wherever its record stops to a result. Until it has one, the turn may
 * suspend.
 */
final class EffectRun {
  /** How often an effect in doubt is sent again or asked about, at least, before it parks. */
  private static final int ROUNDS_IN_DOUBT = 6;

  /** How long a tool that was interrupted at its timeout gets to end, before its effect parks. */
  private static final Duration LATE_LIMIT = Duration.ofSeconds(30);

  private final Scope scope;
  private final Execution execution;
  private final Attempts attempts;
  private final String position;
  private final Call<?> call;
  private final @Nullable Object input;
  private final Sender sender;

  /** A transaction's database is asked until it answers, so that no operator is. */
  private final boolean mayPark;

  private @Nullable RecordedCall current;

  EffectRun(Scope scope, String position, Call<?> call, @Nullable Object input, Sender sender) {
    this.scope = scope;
    this.execution = scope.execution;
    this.attempts = execution.outside.attempts();
    this.position = position;
    this.call = call;
    this.input = input;
    this.sender = sender;
    this.mayPark = sender instanceof Sender.OfTool;
  }

  /** For an effect that is not in the record. */
  Result begin(Json arguments) {
    Optional<String> inherited =
        execution.inheritedKeys.take(execution.turn.number(), position, call.name(), arguments);
    Json key =
        Json.ofText(inherited.orElseGet(() -> execution.keyOf(position, call.name(), arguments)));
    Places places =
        inherited.isPresent()
            ? Places.NONE
            : Places.take(scope, position, call, scope::isCancelled);
    Long attempt = inherited.isPresent() ? null : attempts.begin();
    Entry.Called intent =
        new Entry.Called(
            position, Entry.Kind.EFFECT, call.name(), arguments, key, attempt, null, null);
    current = RecordedCall.of(0, intent);
    if (attempt == null) {
      execution.awaitStart();
      execution.outside.record(intent);
    }
    return settle(attempt == null ? attempts.fateOf(null) : send(attempt, intent, places, false));
  }

  /** For an effect that is in the record. */
  Result resume(RecordedCall recorded) {
    current = recorded;
    Result result = recorded.result();
    if (result != null) {
      return recorded.resolvedBy() == null ? result : ifItFits(result);
    }
    if (recorded.parked()) {
      if (mayPark) {
        throw scope.suspend(position);
      }
      return settle(attempts.fateOf(null));
    }
    boolean inFlight = recorded.resolvedBy() == null && recorded.tries().retryAt() == null;
    return settle(inFlight ? attempts.fateOf(recorded.tries().last()) : nextAttempt());
  }

  /** An operator cannot be told the result's type beforehand, so a misfit goes back to them. */
  private Result ifItFits(Result given) {
    try {
      if (given.value() != null
          && execution.outside.allowsNewCalls()
          && !execution.isActedOn(position)) {
        execution.values.decode(given.value(), call.resultType());
      }
      return given;
    } catch (IllegalArgumentException e) {
      throw park("the result that was given for it cannot be used. " + e.getMessage(), null);
    }
  }

  private Result settle(Attempts.Fate first) {
    for (Attempts.Fate fate = first; ; fate = nextAttempt()) {
      RecordedCall.Tries tries = current().tries();
      if (fate instanceof Attempts.Done done) {
        return complete(done.result());
      } else if (fate instanceof Attempts.Unknown unknown) {
        // Before the back-off, after which another process may go on that knows of no late tool.
        Optional<Attempts.Done> late = parksAtOnce() ? Optional.empty() : awaitLateTool();
        if (late.isPresent()) {
          return complete(late.get().result());
        }
        stillInDoubt(unknown.cause(), unknown.failure(), unknown.retryAfter());
      } else if (fate instanceof Attempts.NotPerformed refused) {
        if (tries.doubt() != null) {
          // That this attempt was not performed says nothing of the one before.
          stillInDoubt(tries.doubt(), refused.failure(), refused.retryAfter());
        } else if (refused.retryable() && tries.failures() + 1 < call.retry().attempts()) {
          retry(refused.failure(), null, backoff().end(tries.failures() + 1, refused.retryAfter()));
        } else {
          return complete(new Result(null, refused.failure(), null));
        }
      } else if (scope.isCancelled() || !call.limits().isEmpty()) {
        // Only this process knows that it was not sent, and the turn may now suspend.
        retry(null, tries.doubt(), backoff().end(0, Duration.ZERO));
      }
    }
  }

  private void stillInDoubt(String doubt, @Nullable Json failure, Duration retryAfter) {
    int rounds = current().tries().rounds();
    if (parksAtOnce()
        || (mayPark && rounds >= Math.max(ROUNDS_IN_DOUBT, call.retry().attempts() - 1))) {
      throw park(doubt, failure);
    }
    retry(failure, doubt, backoff().end(rounds, retryAfter));
  }

  private boolean parksAtOnce() {
    return mayPark && call.inDoubt() instanceof InDoubt.Park;
  }

  private Attempts.Fate nextAttempt() {
    RecordedCall.Tries tries = current().tries();
    boolean byOperator = current().resolvedBy() != null;
    String doubt = tries.doubt();
    Long retryAt = tries.retryAt();
    if (retryAt != null) {
      // A transaction in doubt is asked about whatever happens, so a cancel must not hurry that.
      backoff().await(retryAt, () -> scope.isCancelled() && (mayPark || doubt == null));
      if (doubt == null) {
        scope.checkMayCall();
      }
    }
    execution.checkNotStopping();
    Optional<Attempts.Done> late = awaitLateTool();
    if (late.isPresent()) {
      return late.get();
    }
    boolean notPerformed = false;
    if (doubt != null && retryAt != null) {
      if (sender.canFind()) {
        Attempts.Fate found = ask();
        if (!(found instanceof Attempts.NotSent)) {
          return found;
        }
        if (!mayPark && tries.sent() >= Math.max(ROUNDS_IN_DOUBT, call.retry().attempts())) {
          return new Attempts.Done(
              Result.failed(
                  new Failure(
                      NotPerformedException.class.getName(),
                      "it was rolled back " + tries.sent() + " times, with no answer each time",
                      List.of(),
                      RecordCodec.readFailureIfAny(tries.failure()))));
        }
        notPerformed = true;
      } else if (scope.isCancelled() || parksAtOnce()) {
        throw park(doubt, null);
      }
    }
    boolean despiteCancel = byOperator && doubt != null;
    Places places = Places.take(scope, position, call, () -> scope.isCancelled() && !despiteCancel);
    Entry.Resent intent = new Entry.Resent(position, attempts.begin(), notPerformed);
    current = current().after(intent);
    return send(intent.attempt(), intent, places, despiteCancel);
  }

  /** The result of the last attempt, if that timed out and yet its tool returns. */
  private Optional<Attempts.Done> awaitLateTool() {
    return attempts
        .late(current().tries().last())
        .filter(late -> mayPark)
        .map(late ->
            Times.within(LATE_LIMIT, late)
                .orElseThrow(
                    () -> park("its tool is past its timeout, and is still running", null)))
        .map(Attempts::verified)
        .filter(Attempts.Done.class::isInstance)
        .map(Attempts.Done.class::cast);
  }

  private Attempts.Fate ask() {
    execution.awaitStart();
    String key = requireNonNull(current().called().key()).asText();
    Long last = current().tries().last();
    Invocation.Outcome outcome =
        Invocation.run(() -> sender.find(key, last), call.timeout(), null, execution);
    if (outcome instanceof Invocation.Returned returned
        && returned.value() instanceof Optional<?> found) {
      return found
          .<Attempts.Fate>map(result -> new Attempts.Done((Result) result))
          .orElse(new Attempts.NotSent());
    }
    return outcome instanceof Invocation.Threw threw
        ? unknown(
            "asking the provider failed with " + threw.thrown().getClass().getName(),
            threw.thrown())
        : new Attempts.Unknown("asking the provider timed out");
  }

  /** Nothing leaves before its intent is durable, and then only what that intent says. */
  private Attempts.Fate send(long attempt, Entry intent, Places places, boolean despiteCancel) {
    Attempts.Fate fate = new Attempts.NotSent();
    try {
      execution.commit(intent);
      String key = requireNonNull(current().called().key()).asText();
      if (!execution.values.matches(input, current().called().input())) {
        throw execution.diverge(
            position,
            "the input of effect " + call.name() + " changed after its intent was written",
            "",
            "");
      }
      execution.checkHalt();
      if (scope.isCancelled() && !despiteCancel) {
        return fate;
      }
      execution.outside.progress(Progress.Kind.CALL_STARTED, call.name(), position);
      fate = new Attempts.Unknown("the tool was cut short");
      Invocation.Outcome outcome =
          Invocation.run(
              () ->
                  places.use(() ->
                      new Attempt(execution.context, call.name(), position, key)
                          .run(() -> sender.send(key, attempt))),
              call.timeout(),
              null,
              execution);
      if (outcome instanceof Invocation.TimedOut timedOut) {
        attempts.timedOut(
            attempt,
            timedOut
                .late()
                .thenApply(this::fateOf)
                .exceptionally(error -> new Attempts.Unknown(timedOut.why())));
      }
      fate = fateOf(outcome);
      execution.outside.progress(Progress.Kind.CALL_FINISHED, call.name(), position);
      return fate;
    } finally {
      if (fate instanceof Attempts.NotSent) {
        places.giveBack();
      }
      attempts.end(attempt, fate);
    }
  }

  private Attempts.Fate fateOf(Invocation.Outcome outcome) {
    if (outcome instanceof Invocation.Returned returned) {
      return new Attempts.Done((Result) requireNonNull(returned.value()));
    }
    if (outcome instanceof Invocation.TimedOut timedOut) {
      return new Attempts.Unknown(timedOut.why());
    }
    Throwable thrown = ((Invocation.Threw) outcome).thrown();
    return thrown instanceof Exception exception
            && (mayPark
                ? Outcomes.notPerformed(exception, call.clean().or(execution.agent.clean()))
                : exception instanceof NotPerformedException)
        ? new Attempts.NotPerformed(
            RecordCodec.write(Failure.of(thrown)),
            Outcomes.holds(call.retry().retryable(), exception),
            Outcomes.retryAfter(thrown))
        : unknown(mayPark ? Outcomes.doubt(thrown) : "its database will be asked", thrown);
  }

  private static Attempts.Fate unknown(String cause, Throwable thrown) {
    return new Attempts.Unknown(
        cause, RecordCodec.write(Failure.of(thrown)), Outcomes.retryAfter(thrown));
  }

  private Result complete(Result result) {
    execution.outside.record(new Entry.Completed(position, result));
    return result;
  }

  private void retry(@Nullable Json failure, @Nullable String doubt, long at) {
    Entry.Retrying retrying = new Entry.Retrying(position, failure, doubt, at);
    execution.outside.record(retrying);
    current = current().after(retrying);
  }

  private Interrupt park(String cause, @Nullable Json failure) {
    execution.outside.record(new Entry.Parked(position, cause, failure));
    return scope.suspend(position);
  }

  private Backoff backoff() {
    return new Backoff(scope, position, call.retry());
  }

  private RecordedCall current() {
    return requireNonNull(current);
  }
}
