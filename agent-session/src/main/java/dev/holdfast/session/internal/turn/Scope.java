package dev.holdfast.session.internal.turn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Approval;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.NotApprovedException;
import dev.holdfast.session.Progress;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Transactions;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Entry.Kind;
import dev.holdfast.session.internal.record.GroupRule;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.record.StepNames;
import dev.langchain4j.agent.tool.Tool;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Each kind of call that an agent's code can make on a {@link Line}. */
class Scope extends Line implements Calls {
  /** What the position of a version marker starts with. */
  static final String MARKER = "version.";

  final Compensations compensations;

  /** The positions of the signals that this line or its branches took last. */
  final List<String> lastSignals = new ArrayList<>(0);

  private final @Nullable Scope parent;
  private @Nullable TurnState state;
  private @Nullable String resolvedBy;

  Scope(
      Execution execution,
      String prefix,
      @Nullable Scope parent,
      @Nullable CompletableFuture<Boolean> cancel) {
    super(execution, prefix, cancel);
    this.parent = parent;
    this.compensations = new Compensations(execution.doneEffects);
  }

  @Override
  public SessionId sessionId() {
    return execution.sessionId;
  }

  @Override
  public long number() {
    return execution.turn.number();
  }

  @Override
  public String requestId() {
    return execution.turn.started().requestId();
  }

  @Override
  public synchronized TurnState state() {
    if (state == null) {
      state = new TurnState(this, parent == null ? null : parent.state());
    }
    return state;
  }

  /** See {@link TurnState#passedNames}. */
  final synchronized Set<String> passedNames(boolean undone) {
    return state == null ? Set.of() : state.passedNames(undone);
  }

  /**
   * Makes this branch's changes in its parent, but for those to {@code passed}, which it adds to.
   */
  final synchronized void passState(boolean undone, Set<String> passed) {
    if (state != null) {
      state.passTo(requireNonNull(parent).state(), undone, passed);
      passed.addAll(state.passedNames(undone));
    }
  }

  @Override
  public <I, O> O step(Call<O> call, I input, Step<? super I, ? extends O> step) {
    return call(() -> {
      Json recordedInput = execution.values.encodeStepInput(call.name(), input);
      String position = nextPosition();
      RecordedCall recorded = find(position, Kind.STEP, call.name(), recordedInput);
      Result result = recorded == null ? null : recorded.result();
      return value(
          position,
          call.name(),
          call.resultType(),
          result != null
              ? result
              : new StepRun(this, position, call, recordedInput, () -> step.run(input))
                  .run(recorded));
    });
  }

  @Override
  public <I, O> O effect(Call<O> call, I input, Tool<? super I, ? extends O> tool) {
    return effect(call, input, new Sender.OfTool<>(execution, call, input, tool));
  }

  @Override
  public <I, O> O transaction(
      Call<O> call, Transactions database, I input, Update<? super I, ? extends O> update) {
    return effect(
        call,
        input,
        new Sender.OfTransaction(
            database.table(),
            connection ->
                new String(
                    execution
                        .values
                        .encode(
                            "The result of " + call.name(),
                            update.run(connection, input),
                            call.resultType())
                        .read(),
                    UTF_8)));
  }

  private <O> O effect(Call<O> call, @Nullable Object input, Sender sender) {
    return call(() -> {
      Json arguments = arguments(call.name(), input);
      // Nobody reads a compensation's result.
      if (cancellable && !execution.turn.beganInR1()) {
        execution.values.checkType("The result of " + call.name(), call.resultType());
      }
      String position = nextPosition();
      RecordedCall recorded = find(position, Kind.EFFECT, call.name(), arguments);
      EffectRun run = new EffectRun(this, position, call, input, sender);
      Result result =
          execution.activity.effect(
              () -> recorded == null ? run.begin(arguments) : run.resume(recorded));
      resolvedBy = recorded == null || recorded.result() == null ? null : recorded.resolvedBy();
      if (cancellable && !result.hasFailed()) {
        execution.doneEffects.add(position, call.name());
      }
      return value(position, call.name(), call.resultType(), result);
    });
  }

  @Override
  public <I, O> void onFailure(Call<O> call, I input, Tool<? super I, ? extends O> tool) {
    checkInOwnCode();
    if (!execution.turn.beganInR1()) {
      // Refused now, since when it is needed a refusal would leave the work standing.
      var _ = execution.guarded(() -> execution.values.encodeArguments(call.name(), input));
    }
    compensations.add(comingPosition(), undo -> undo.effect(call, input, tool));
  }

  @Override
  public Optional<String> resolvedBy() {
    return Optional.ofNullable(resolvedBy);
  }

  private Json arguments(String name, @Nullable Object input) {
    return inputOfNextCall(input, () -> execution.values.encodeArguments(name, input));
  }

  /** The input as JSON. One that is in the record already is not checked again. */
  final Json inputOfNextCall(@Nullable Object input, Supplier<Json> encoded) {
    RecordedCall recorded = execution.turn.calls().get(comingPosition());
    return recorded != null
            && (execution.values.matches(input, recorded.called().input())
                || ((recorded.result() != null || recorded.called().kind() != Kind.EFFECT)
                    && execution.values.readsAs(recorded.called().input(), input)))
        ? recorded.called().input()
        : encoded.get();
  }

  @Override
  public <I, O> O ask(Session<I, O> child, I request) {
    return call(() -> new MessageCalls(this).ask(child, request));
  }

  @Override
  public <I> String start(Session<I, ?> other, @Nullable String requestId, I request) {
    return call(() -> new MessageCalls(this).start(other, requestId, request));
  }

  @Override
  public void signal(Session<?, ?> other, String name, Object value) {
    var _ = call(() -> new MessageCalls(this).signal(other, name, value));
  }

  @Override
  public <O> List<O> parallel(List<? extends Branch<O>> branches) {
    return group(GroupRule.ALL, branches);
  }

  @Override
  public <O> List<O> failFast(List<? extends Branch<O>> branches) {
    return group(GroupRule.FAIL_FAST, branches);
  }

  @Override
  public <O> O race(List<? extends Branch<O>> branches) {
    return group(GroupRule.RACE, branches).get(0);
  }

  private <O> List<O> group(GroupRule rule, List<? extends Branch<O>> branches) {
    return call(() -> new Group<O>(this, rule, branches.size()).run(branches));
  }

  @Override
  public <I, O> O whileAnswering(
      Class<I> requestType, Responder<? super I> responder, Branch<O> work) {
    return call(() -> {
      Group<O> group = new Group<>(this, GroupRule.ANSWERING, 2);
      return group.run(List.of(work, group.answering(requestType, responder))).get(0);
    });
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

  /** See {@link Turns#awaitSignalUntil}. The deadline is rounded up to a millisecond. */
  final <T> Optional<T> awaitSignalUntil(String name, Class<T> type, Instant deadline) {
    return waitUntil(Kind.SIGNAL, name, null, deadline.plusNanos(999_999).toEpochMilli(), type);
  }

  private <T> Optional<T> waitFor(
      Kind kind, String name, @Nullable Object detail, @Nullable Duration timeout, Class<T> type) {
    return waitUntil(
        kind,
        name,
        detail,
        timeout == null ? null : Times.after(execution.outside.clock(), timeout),
        type);
  }

  /** The deadline is fixed when the wait begins, so a changed one is no divergence. */
  private <T> Optional<T> waitUntil(
      Kind kind, String name, @Nullable Object detail, @Nullable Long deadline, Class<T> type) {
    return call(() -> {
      Json input = arguments(Call.of(name, type).name(), detail);
      String position = nextPosition();
      Optional<T> value =
          WaitRun.of(
                  this,
                  find(position, kind, name, input),
                  () ->
                      new Entry.Called(
                          position,
                          kind,
                          name,
                          input,
                          null,
                          null,
                          deadline,
                          null,
                          execution.context.contexts.ofCall(kind)))
              .value(type);
      if (kind == Kind.SIGNAL && cancel != null && value.isPresent()) {
        lastSignals.clear();
        lastSignals.add(position);
      }
      return value;
    });
  }

  /** A marker takes no position, so adding or removing one moves no other call. */
  @Override
  public int version(String change, int latest) {
    return call(() ->
        execution.versions.computeIfAbsent(
            change,
            name -> {
              String position = MARKER + name;
              RecordedCall recorded =
                  execution.recorded(position, Kind.VERSION, name, Json.ofNull());
              if (recorded != null) {
                return execution.values.<Integer>decode(
                    requireNonNull(requireNonNull(recorded.result()).value()), Integer.class);
              }
              // The marker is the whole turn's, so any line may have got past it.
              int version = execution.isReplaying() ? 0 : latest;
              execution.outside.record(
                  Entry.Called.done(
                      position,
                      Kind.VERSION,
                      name,
                      Json.ofNull(),
                      Result.of(execution.values.encode(name, version))));
              return version;
            }));
  }

  /** Whether an earlier run got past this point of the line. */
  final boolean isReplaying() {
    return parent == null ? execution.isReplaying() : execution.isActedOn(lastPosition());
  }

  @Override
  public Instant now() {
    return observe(StepNames.NOW, Instant.class, execution.outside.clock()::instant);
  }

  @Override
  public RandomGenerator random() {
    return new Random(
        observe(StepNames.RANDOM, Long.class, () -> ThreadLocalRandom.current().nextLong()));
  }

  @Override
  public UUID newId() {
    return observe(StepNames.NEW_ID, UUID.class, UUID::randomUUID);
  }

  private <T> T observe(String name, Class<T> type, Supplier<T> source) {
    return call(() -> {
      String position = nextPosition();
      return value(
          position,
          name,
          type,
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
    String call = currentPosition();
    // What the line's own code sends on a replay, it has sent before.
    if (!call.isEmpty() || !isReplaying()) {
      execution.outside.progress(Progress.Kind.TEXT, text, call);
    }
  }
}
