package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.Progress;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.effect.EffectKeys;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Takes one effect from wherever its record stops to a result, or to being parked. */
final class EffectRun<I, O> {
  /** How often one run sends again or asks, before it leaves the effect to an operator. */
  private static final int MAX_ROUNDS_IN_DOUBT = 6;

  private final Execution execution;
  private final Attempts attempts;
  private final String position;
  private final Call<O> call;
  private final I input;
  private final Calls.Tool<? super I, ? extends O> tool;
  private final Invocation invocation;

  EffectRun(
      Execution execution,
      String position,
      Call<O> call,
      I input,
      Calls.Tool<? super I, ? extends O> tool) {
    this.execution = execution;
    this.attempts = execution.outside.attempts();
    this.position = position;
    this.call = call;
    this.input = input;
    this.tool = tool;
    this.invocation = new Invocation(execution, call);
  }

  /** For an effect that is not in the record. Empty if it is parked. */
  Optional<Result> begin(Json arguments) {
    long turn = execution.turn.number();
    Optional<String> inherited =
        execution.inheritedKeys.take(turn, position, call.name(), arguments);
    Json key =
        Json.ofText(
            inherited.orElseGet(
                () ->
                    EffectKeys.of(
                        execution.storeId,
                        execution.sessionId.toString(),
                        turn,
                        position,
                        call.name(),
                        arguments)));
    Function<@Nullable Long, Entry.Called> intent =
        attempt ->
            new Entry.Called(
                position, Entry.Kind.EFFECT, call.name(), arguments, key, attempt, null, null);
    if (inherited.isPresent()) {
      execution.awaitStart();
      execution.outside.record(intent.apply(null));
      return settle(arguments, key, attempts.fateOf(null));
    }
    return settle(arguments, key, send(arguments, key, intent::apply));
  }

  /** For an effect that is in the record. Empty if it is parked. */
  Optional<Result> resume(RecordedCall recorded) {
    Result result = recorded.result();
    if (result != null) {
      return recorded.resolved() ? ifItFits(result) : Optional.of(result);
    }
    if (recorded.doubt() != null) {
      return Optional.empty();
    }
    return settle(
        recorded.called().input(),
        requireNonNull(recorded.called().key()),
        recorded.resolved() ? new Attempts.NotSent() : attempts.fateOf(recorded.attempt()));
  }

  /** An operator cannot be told the result's type beforehand, so a misfit goes back to them. */
  private Optional<Result> ifItFits(Result given) {
    try {
      if (given.value() != null && execution.outside.allowsNewCalls()) {
        execution.values.decode(given.value(), call.resultType());
      }
      return Optional.of(given);
    } catch (IllegalArgumentException e) {
      execution.outside.record(
          new Entry.Parked(
              position, "the result that was given for it cannot be used. " + e.getMessage()));
      return Optional.empty();
    }
  }

  private Optional<Result> settle(Json arguments, Json key, Attempts.Fate first) {
    Attempts.Fate fate = first;
    for (int round = 0; !(fate instanceof Attempts.Known); round++) {
      if (fate instanceof Attempts.Unknown unknown
          && (call.inDoubt() instanceof InDoubt.Park || round == MAX_ROUNDS_IN_DOUBT)) {
        execution.outside.record(new Entry.Parked(position, unknown.cause()));
        return Optional.empty();
      }
      if (!execution.outside.allowsNewCalls() || (round > 0 && !invocation.backOff(round))) {
        throw execution.halt(new Ending.Stopped());
      }
      if (fate instanceof Attempts.Unknown
          && call.inDoubt() instanceof InDoubt.AskProvider<O> provider) {
        fate = ask(provider, key);
      } else {
        fate = new Attempts.NotSent();
      }
      if (fate instanceof Attempts.NotSent) {
        fate = send(arguments, key, attempt -> new Entry.Resent(position, attempt));
      }
    }
    Result result = ((Attempts.Known) fate).result();
    execution.outside.record(new Entry.Completed(position, result));
    return Optional.of(result);
  }

  private Attempts.Fate ask(InDoubt.AskProvider<O> provider, Json key) {
    String verifiedKey = key.asText();
    try {
      return invocation
          .timed(() -> provider.lookup().run(verifiedKey))
          .<Attempts.Fate>map(found -> new Attempts.Known(invocation.encode(found)))
          .orElse(new Attempts.NotSent());
    } catch (Exception e) {
      return new Attempts.Unknown("asking the provider failed with " + e.getClass().getName());
    }
  }

  /** Nothing leaves before its intent is durable, and then only what that intent says. */
  private Attempts.Fate send(Json arguments, Json key, LongFunction<Entry> intent) {
    long attempt = attempts.begin();
    Attempts.Fate fate = new Attempts.NotSent();
    try {
      execution.commit(intent.apply(attempt));
      String verifiedKey = key.asText();
      if (!execution.values.matches(input, arguments)) {
        throw execution.diverge(
            position,
            "the input of effect " + call.name() + " changed after its intent was written",
            "",
            "");
      }
      execution.checkHalt();
      execution.outside.progress(Progress.Kind.CALL_STARTED, call.name());
      fate = new Attempts.Unknown("the tool was cut short");
      fate = invocation.effect(() -> tool.run(input, verifiedKey));
      execution.outside.progress(Progress.Kind.CALL_FINISHED, call.name());
      return fate;
    } finally {
      attempts.end(attempt, fate);
    }
  }
}
