package dev.holdfast.session.internal.turn;

import dev.holdfast.session.Call;
import dev.holdfast.session.Failure;
import dev.holdfast.session.ModelUse;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.internal.failure.Outcomes;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Takes one step from wherever its record stops to a result. */
final class StepRun {
  private final Scope scope;
  private final Execution execution;
  private final String position;
  private final Call<?> call;
  private final Json input;
  private final Callable<?> work;

  StepRun(Scope scope, String position, Call<?> call, Json input, Callable<?> work) {
    this.scope = scope;
    this.execution = scope.execution;
    this.position = position;
    this.call = call;
    this.input = input;
    this.work = work;
  }

  /** A step is in the record without a result only if an attempt at it has failed. */
  Result run(@Nullable RecordedCall recorded) {
    Backoff backoff = new Backoff(scope, position, call.retry());
    boolean inRecord = recorded != null;
    Long retryAt = recorded == null ? null : recorded.tries().retryAt();
    for (int attempt = recorded == null ? 1 : recorded.tries().failures() + 1; ; attempt++) {
      if (retryAt != null) {
        backoff.await(retryAt, scope::isCancelled);
      }
      Invocation.Outcome outcome = attempt();
      if (outcome instanceof Invocation.Returned returned) {
        return finish(encode(returned.value()), inRecord);
      }
      Throwable thrown =
          outcome instanceof Invocation.Threw threw
              ? threw.thrown()
              : new TimeoutException(((Invocation.TimedOut) outcome).why());
      Result failed = Result.failed(Failure.of(thrown));
      if (attempt >= call.retry().attempts()
          || !(thrown instanceof Exception exception
              && Outcomes.holds(call.retry().retryable(), exception))) {
        return finish(failed, inRecord);
      }
      if (!inRecord) {
        execution.outside.record(
            Entry.Called.done(position, Entry.Kind.STEP, call.name(), input, failed).with(null));
        inRecord = true;
      }
      retryAt = backoff.end(attempt, Outcomes.retryAfter(thrown));
      execution.outside.record(new Entry.Retrying(position, failed.failure(), null, retryAt));
    }
  }

  private Invocation.Outcome attempt() {
    scope.checkMayCall();
    execution.awaitStart();
    Places places = Places.take(scope, position, call, scope::isCancelled);
    execution.outside.progress(Progress.Kind.CALL_STARTED, call.name(), position);
    Attempt attempt = new Attempt(execution.context, call.name(), position, null);
    Invocation.Outcome outcome =
        Invocation.run(
            () ->
                places.use(() ->
                    execution.activity.step(() ->
                        scope.isCancelled() || !execution.outside.allowsNewCalls()
                            ? null
                            : attempt.run(work))),
            call.timeout(),
            scope.cancel,
            execution);
    for (ModelUse use : attempt.uses()) {
      execution.outside.record(new Entry.Used(position, use));
    }
    if (!(outcome instanceof Invocation.Returned) || scope.isCancelled()) {
      execution.outside.progress(Progress.Kind.DISCARD, call.name(), position);
    }
    execution.outside.progress(Progress.Kind.CALL_FINISHED, call.name(), position);
    if (outcome instanceof Invocation.Threw threw) {
      execution.passOnIfFatal(threw.thrown());
    }
    execution.checkHalt();
    // What an interrupted step gives may be cut short, so it is never recorded.
    scope.checkMayCall();
    return outcome;
  }

  /** Running it again would give another result that cannot be kept. */
  private Result encode(@Nullable Object value) {
    try {
      return Result.of(
          execution.values.encode("The result of " + call.name(), value, call.resultType()));
    } catch (SessionException.TooLarge | IllegalArgumentException e) {
      return Result.failed(Failure.of(e));
    }
  }

  private Result finish(Result result, boolean inRecord) {
    execution.outside.record(
        inRecord
            ? new Entry.Completed(position, result)
            : Entry.Called.done(position, Entry.Kind.STEP, call.name(), input, result));
    return result;
  }
}
