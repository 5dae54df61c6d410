package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Approval;
import dev.holdfast.session.Call;
import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Failure;
import dev.holdfast.session.NotApprovedException;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Entry.Kind;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.turn.Interrupt.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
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
  private @Nullable Interrupt interrupt;

  Scope(Execution execution, String prefix, boolean cancellable) {
    this.execution = execution;
    this.prefix = prefix;
    this.cancellable = cancellable;
  }

  @Override
  public <I, O> O step(Call<O> call, I input, Step<? super I, ? extends O> step) {
    return call(
        () -> {
          Json recordedInput = execution.values.encodeStepInput(call.name(), input);
          String position = nextPosition();
          return value(
              position,
              call,
              once(
                  position,
                  Kind.STEP,
                  call.name(),
                  recordedInput,
                  () -> {
                    execution.awaitStart();
                    execution.outside.progress(Progress.Kind.CALL_STARTED, call.name());
                    Result result = new Invocation(execution, call).step(() -> step.run(input));
                    execution.outside.progress(Progress.Kind.CALL_FINISHED, call.name());
                    return result;
                  }));
        });
  }

  @Override
  public <I, O> O effect(Call<O> call, I input, Tool<? super I, ? extends O> tool) {
    return call(
        () -> {
          Json arguments = execution.values.encodeArguments(call.name(), input);
          String position = nextPosition();
          RecordedCall recorded = find(position, Kind.EFFECT, call.name(), arguments);

          EffectRun<I, O> run = new EffectRun<>(execution, position, call, input, tool);
          return value(
              position,
              call,
              (recorded == null ? run.begin(arguments) : run.resume(recorded))
                  .orElseThrow(() -> suspend(position)));
        });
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
          List<CompletableFuture<O>> running = new ArrayList<>();
          for (Branch<O> branch : branches) {
            String branchPrefix = position + "." + running.size() + ".";
            running.add(
                CompletableFuture.supplyAsync(
                    () -> new Scope(execution, branchPrefix, cancellable).run(branch),
                    execution.outside.threads()));
          }
          List<Throwable> thrown =
              running.stream()
                  .map(
                      branch ->
                          branch
                              .handle(
                                  (result, failure) ->
                                      Optional.ofNullable(failure).map(Throwable::getCause))
                              .join())
                  .flatMap(Optional::stream)
                  .toList();
          thrown.forEach(execution::passOnIfFatal);
          Optional<Interrupt> first =
              thrown.stream()
                  .filter(Interrupt.class::isInstance)
                  .map(Interrupt.class::cast)
                  .min(Comparator.comparing(each -> each.reason));
          if (first.isPresent()) {
            throw stop(first.get().reason);
          }
          if (!thrown.isEmpty()) {
            throw thrown.get(0) instanceof RuntimeException unchecked
                ? unchecked
                : new CallFailedException("A branch", Failure.of(thrown.get(0)));
          }
          return running.stream().map(CompletableFuture::join).toList();
        });
  }

  private <O> O run(Branch<O> branch) {
    try {
      O result = branch.run(this);
      check();
      return result;
    } catch (Throwable thrown) {
      throw new CompletionException(interrupt != null ? interrupt : thrown);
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
          Json input = execution.values.encodeArguments(Call.of(name, type).name(), detail);
          Long deadline =
              timeout == null
                  ? null
                  : execution.outside.clock().instant().plus(timeout).toEpochMilli();
          String position = nextPosition();
          RecordedCall recorded = find(position, kind, name, input);
          if (recorded == null) {
            execution.outside.record(
                new Entry.Called(position, kind, name, input, null, null, deadline, null));
          }
          Result result = recorded == null ? null : recorded.result();
          if (result == null) {
            throw recorded != null && execution.turn.cancelled() != null
                ? stop(Reason.CANCELLED)
                : suspend(position);
          }
          // A signal comes from outside, so one of the wrong type fails the turn: no deployment
          // would fix it.
          return Optional.ofNullable(result.value())
              .map(value -> execution.values.<T>decode(value, type));
        });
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
    if (!Thread.currentThread().equals(owner) || busy) {
      throw new IllegalStateException(
          "The turn was used inside a step, an effect, a branch or another thread. Use it from the turn's own code; in a branch, use the Calls that it is given.");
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
      if (cancellable && execution.outside.cancellation() != null) {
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
    Json value = requireNonNull(result.value());
    execution.noteRecorded(position, value);
    try {
      return execution.values.decode(value, call.resultType());
    } catch (IllegalArgumentException e) {
      throw execution.diverge(
          position,
          "the recorded result of " + call.name() + " cannot be read. " + e.getMessage(),
          "",
          "");
    }
  }

  private String nextPosition() {
    if (calls == MAX_CALLS) {
      throw new SessionException.TooLarge("A turn makes at most " + MAX_CALLS + " calls");
    }
    return prefix + ++calls;
  }

  private Interrupt suspend(String position) {
    execution.awaits(position);
    return stop(Reason.SUSPENDED);
  }

  private Interrupt stop(Reason reason) {
    interrupt = new Interrupt(reason);
    return interrupt;
  }
}
