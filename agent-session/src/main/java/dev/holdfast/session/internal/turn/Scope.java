package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Approval;
import dev.holdfast.session.Call;
import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.Calls;
import dev.holdfast.session.NotApprovedException;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.UnusableResultException;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Entry.Kind;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.turn.Interrupt.Reason;
import dev.langchain4j.agent.tool.Tool;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One line of calls: the turn's own, a parallel branch's, or the compensations'. Each call has a
 * position in it.
 */
class Scope implements Calls {
  private static final int MAX_BRANCHES = 1000;
  private static final int MAX_CALLS = 1_000_000;

  final Execution execution;
  private final String prefix;
  private final boolean cancellable;
  private final Thread owner = Thread.currentThread();
  private int calls;
  private boolean busy;
  private @Nullable String resolvedBy;
  private @Nullable Interrupt interrupt;

  Scope(Execution execution, String prefix) {
    this.execution = execution;
    this.prefix = prefix;
    this.cancellable = !prefix.startsWith(RecordedCall.UNDO);
  }

  @Override
  public <I, O> O step(Call<O> call, I input, Step<? super I, ? extends O> step) {
    return call(
        () -> {
          Json recordedInput = execution.values.encodeStepInput(call.name(), input);
          String position = nextPosition();
          RecordedCall recorded = find(position, Kind.STEP, call.name(), recordedInput);
          Result result = recorded == null ? null : recorded.result();
          return value(
              position,
              call,
              result != null
                  ? result
                  : new StepRun(this, position, call, recordedInput, () -> step.run(input))
                      .run(recorded));
        });
  }

  @Override
  public <I, O> O effect(Call<O> call, I input, Tool<? super I, ? extends O> tool) {
    return call(
        () -> {
          Json arguments = arguments(call.name(), input);
          // Nobody reads a compensation's result.
          if (cancellable && !execution.turn.beganInR1()) {
            execution.values.checkType("The result of " + call.name(), call.resultType());
          }
          String position = nextPosition();
          RecordedCall recorded = find(position, Kind.EFFECT, call.name(), arguments);
          EffectRun<I, O> run = new EffectRun<>(this, position, call, input, tool);
          Result result =
              execution.activity.effect(
                  () -> recorded == null ? run.begin(arguments) : run.resume(recorded));
          resolvedBy = recorded == null || recorded.result() == null ? null : recorded.resolvedBy();
          if (cancellable && !result.hasFailed()) {
            execution.doneEffects.add(position, call.name());
          }
          return value(position, call, result);
        });
  }

  @Override
  public Optional<String> resolvedBy() {
    return Optional.ofNullable(resolvedBy);
  }

  /** The input of the next call as JSON. One that is in the record already is not checked again. */
  private Json arguments(String name, @Nullable Object input) {
    RecordedCall recorded = execution.turn.calls().get(prefix + (calls + 1));
    return recorded != null
            && (execution.values.matches(input, recorded.called().input())
                || ((recorded.result() != null || recorded.called().key() == null)
                    && execution.values.readsAs(recorded.called().input(), input)))
        ? recorded.called().input()
        : execution.values.encodeArguments(name, input);
  }

  @Override
  public <O> List<O> parallel(List<? extends Branch<O>> branches) {
    if (branches.size() > MAX_BRANCHES) {
      throw new SessionException.TooLarge(
          "At most "
              + MAX_BRANCHES
              + " branches run in parallel, and these are "
              + branches.size());
    }
    return call(
        () -> {
          String position = nextPosition();
          once(
              position,
              Kind.PARALLEL,
              "branches",
              execution.values.encode("A count", branches.size()),
              () -> Result.of(Json.ofNull()));
          return Branches.run(this, position, branches);
        });
  }

  final <O> O run(Branch<O> branch) {
    try {
      O result = branch.run(this);
      check();
      return result;
    } catch (Throwable thrown) {
      throw new CompletionException(interrupt != null ? interrupt : thrown);
    } finally {
      execution.activity.addWorkingLines(-1);
    }
  }

  @Override
  public Approval awaitApproval(String name, Object detail) {
    return approval(name, detail, null);
  }

  @Override
  public Approval awaitApproval(String name, Object detail, Duration timeout) {
    return approval(name, detail, timeout);
  }

  private Approval approval(String name, Object detail, @Nullable Duration timeout) {
    Approval answer = waitFor(Kind.APPROVAL, name, detail, timeout, Approval.class).orElse(null);
    if (answer == null || !answer.approved()) {
      throw new NotApprovedException(name, answer);
    }
    return answer;
  }

  @Override
  public <T> T awaitSignal(String name, Class<T> type) {
    return waitFor(Kind.SIGNAL, name, null, null, type)
        .orElseThrow(() -> new IllegalArgumentException("Signal " + name + " is null"));
  }

  @Override
  public <T> Optional<T> awaitSignal(String name, Class<T> type, Duration timeout) {
    return waitFor(Kind.SIGNAL, name, null, timeout, type);
  }

  @Override
  public void sleep(Duration duration) {
    waitFor(Kind.TIMER, "sleep", null, duration, Object.class);
  }

  /** The deadline is fixed when the wait begins, so a changed timeout is no divergence. */
  private <T> Optional<T> waitFor(
      Kind kind, String name, @Nullable Object detail, @Nullable Duration timeout, Class<T> type) {
    return call(
        () -> {
          Json input = arguments(Call.of(name, type).name(), detail);
          Long deadline = timeout == null ? null : Times.after(execution.outside.clock(), timeout);
          String position = nextPosition();
          RecordedCall recorded = find(position, kind, name, input);
          Entry.Called wait =
              recorded != null
                  ? recorded.called()
                  : new Entry.Called(position, kind, name, input, null, null, deadline, null);
          if (recorded == null) {
            execution.outside.record(wait);
          }
          Result result =
              recorded == null || recorded.result() == null
                  ? execution.outside.awaitResult(wait).orElse(null)
                  : recorded.result();
          if (result == null) {
            throw recorded != null && execution.turn.cancelled() != null
                ? stop(Reason.CANCELLED)
                : suspend(position);
          }
          return Optional.ofNullable(result.value())
              .map(value -> answer(position, name, value, type));
        });
  }

  /**
   * A signal comes from outside, so one that does not fit is set aside, unless the turn has built
   * on it.
   */
  private <T> @Nullable T answer(String position, String name, Json value, Class<T> type) {
    if (execution.isActedOn(position)) {
      // In format r1 such a signal threw, and the code may have gone on from that.
      return execution.turn.beganInR1()
          ? execution.values.<T>decode(value, type)
          : execution.<T>decodeRecorded(position, "signal " + name, value, type);
    }
    String misfit = "It is null";
    try {
      T decoded = execution.values.decode(value, type);
      if (decoded != null) {
        return decoded;
      }
    } catch (IllegalArgumentException e) {
      misfit = String.valueOf(e.getMessage());
    }
    execution.outside.record(new Entry.SetAside(position, misfit));
    throw execution.turn.cancelled() != null ? stop(Reason.CANCELLED) : suspend(position);
  }

  @Override
  public Instant now() {
    return observe("now", Instant.class, execution.outside.clock()::instant);
  }

  @Override
  public RandomGenerator random() {
    return new Random(observe("random", Long.class, () -> ThreadLocalRandom.current().nextLong()));
  }

  @Override
  public UUID newId() {
    return observe("new-id", UUID.class, UUID::randomUUID);
  }

  private <T> T observe(String name, Class<T> type, Supplier<T> source) {
    return call(
        () -> {
          String position = nextPosition();
          return value(
              position,
              Call.of(name, type),
              once(
                  position,
                  Kind.STEP,
                  name,
                  Json.ofNull(),
                  () -> Result.of(execution.values.encode(name, source.get()))));
        });
  }

  @Override
  public void progress(String text) {
    execution.outside.progress(Progress.Kind.TEXT, text);
  }

  @Nullable Interrupt interrupt() {
    return interrupt;
  }

  /** Throws again whatever the agent's code swallowed. */
  final void check() {
    execution.checkHalt();
    if (interrupt != null) {
      throw interrupt;
    }
  }

  /** Work from inside a step or another thread would be missing on replay. */
  final void checkInOwnCode() {
    if (!Thread.currentThread().equals(owner) || busy || execution.over) {
      throw new IllegalStateException(
          "The turn was used inside a step, an effect, a branch or another thread, or after its end. Use it from the turn's own code; in a branch, use the Calls that it is given.");
    }
    check();
  }

  final <T> T call(Supplier<T> work) {
    checkInOwnCode();
    busy = true;
    try {
      return execution.guarded(work);
    } finally {
      busy = false;
    }
  }

  /** A call that is recorded only once it is done. */
  private Result once(String position, Kind kind, String name, Json input, Supplier<Result> work) {
    RecordedCall recorded = find(position, kind, name, input);
    if (recorded != null) {
      return requireNonNull(recorded.result());
    }
    Result result = work.get();
    execution.checkHalt();
    execution.outside.record(Entry.Called.done(position, kind, name, input, result));
    return result;
  }

  /** The recorded call, or null if this one is new and may be made. */
  private @Nullable RecordedCall find(String position, Kind kind, String name, Json input) {
    RecordedCall recorded = execution.recorded(position, kind, name, input);
    if (recorded == null) {
      if (isCancelled()) {
        throw stop(Reason.CANCELLED);
      }
      execution.admit(position, kind, name);
    }
    return recorded;
  }

  /** Always decoded from the record, so that a live run sees exactly what a replay will. */
  private <O> O value(String position, Call<O> call, Result result) {
    if (result.hasFailed()) {
      throw new CallFailedException(call.name(), result.readFailure());
    }
    if (result.unusable() != null) {
      throw new UnusableResultException(call.name(), RecordCodec.readFailure(result.unusable()));
    }
    Json value = requireNonNull(result.value());
    execution.noteRecorded(position, value);
    return execution.decodeRecorded(position, "result of " + call.name(), value, call.resultType());
  }

  final boolean isCancelled() {
    return cancellable && execution.outside.cancellation() != null;
  }

  /** Ends this line unless a call may be made now. */
  final void checkMayCall() {
    if (isCancelled()) {
      throw stop(Reason.CANCELLED);
    }
    execution.checkNotStopping();
  }

  private String nextPosition() {
    if (calls == MAX_CALLS) {
      throw new SessionException.TooLarge("A turn makes at most " + MAX_CALLS + " calls");
    }
    return prefix + ++calls;
  }

  final Interrupt suspend(String position) {
    execution.awaits(position);
    return stop(Reason.SUSPENDED);
  }

  final Interrupt stop(Reason reason) {
    interrupt = new Interrupt(reason);
    return interrupt;
  }
}
