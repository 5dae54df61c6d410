package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.effect.EffectKeys;
import dev.holdfast.session.internal.effect.InheritedKeys;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Positions;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.turn.Interrupt.Reason;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One run of a turn's code, from its first line. */
public final class Execution {

  final String storeId;
  final SessionId sessionId;
  final SessionState before;
  final OpenTurn turn;
  final ValueCodec values;
  final RunContext outside;
  final TurnContext context;
  final InheritedKeys inheritedKeys;
  final AgentDefinition<?, ?> agent;
  final Activity activity = new Activity();
  final Pauses pauses;
  final DoneEffects doneEffects;
  final Map<String, Integer> versions = new ConcurrentHashMap<>(0);

  private final Set<String> reached = ConcurrentHashMap.newKeySet();
  private final Queue<String> awaiting = new ConcurrentLinkedQueue<>();
  private final Queue<Entry.Held> held = new ConcurrentLinkedQueue<>();
  private final Map<Integer, Map<String, Json>> recordedBySize = new ConcurrentHashMap<>();
  private final AtomicReference<@Nullable Ending> halt = new AtomicReference<>();
  private final long recordedCalls;
  final boolean finished;
  final boolean compensating;

  /** Its thread may now run another turn. */
  volatile boolean over;

  /** {@code finished} is for a turn that is only being checked, and whose record is complete. */
  public Execution(
      String storeId,
      SessionId sessionId,
      SessionState before,
      AgentDefinition<?, ?> agent,
      ValueCodec values,
      RunContext outside,
      TurnContext context,
      boolean finished) {
    this.context = context;
    this.storeId = storeId;
    this.sessionId = sessionId;
    this.before = before;
    this.turn = requireNonNull(before.open());
    this.values = values;
    this.outside = outside;
    this.finished = finished;
    this.inheritedKeys = new InheritedKeys(before, storeId);
    this.agent = agent;
    this.pauses = new Pauses(outside);
    this.doneEffects = new DoneEffects(turn.number());
    this.compensating = turn.hasCompensation();
    this.recordedCalls =
        turn.calls().values().stream()
            .filter(call -> call.called().kind() != Entry.Kind.VERSION)
            .count();
  }

  public Ending run() {
    try {
      return context.run(this::runInContext);
    } catch (BitFlipException e) {
      return new Ending.Flipped(e);
    } catch (Exception | Error e) {
      return new Ending.Errored(Failure.of(e));
    } finally {
      over = true;
    }
  }

  private Ending runInContext() {
    // A cancel that came after the record was read needs another run.
    boolean sawCancel = turn.cancelled() != null;
    try {
      Entry.TurnEnded ended = runToEnd(agent);
      checkHalt();
      return new Ending.Reached(ended);
    } catch (Interrupt e) {
      return Objects.requireNonNullElseGet(
          halt.get(),
          () ->
              new Ending.Reached(
                  new Entry.Suspended(List.copyOf(awaiting), sawCancel, List.copyOf(held))));
    } catch (BitFlipException e) {
      return new Ending.Flipped(e);
    } catch (RuntimeException | Error e) {
      return new Ending.Errored(Failure.of(e));
    }
  }

  /**
   * Interrupts the steps that are running, after a cancel or for a shutdown. Safe from any thread.
   */
  public void interruptSteps() {
    activity.interruptSteps();
    wake();
  }

  public boolean isOver() {
    return over;
  }

  /** Has the lines go on whose waits are over. Safe from any thread. */
  public void wake() {
    pauses.wake();
  }

  /** Whether a step has yet to heed its interrupt. */
  public boolean hasInterruptedStep() {
    return activity.hasInterruptedStep();
  }

  /**
   * Halts the run from outside, unless an effect is under way. True if it can then do nothing more.
   */
  public boolean haltBetweenEffects() {
    if (!activity.hasEffect()) {
      halt.compareAndSet(null, new Ending.Stopped());
    }
    return halt.get() != null && !activity.hasEffect();
  }

  private <I, O> Entry.TurnEnded runToEnd(AgentDefinition<I, O> definition) {
    TurnScope root = new TurnScope(this);
    I request =
        decodeRecorded("its start", "request", turn.started().request(), definition.requestType());
    noteRecorded(Change.REQUEST, turn.started().request());
    Failure failure;
    try {
      O reply = Turns.within(root, () -> definition.agent().run(root, request));
      root.check();
      Result result = Result.of(values.encode("The reply", reply, definition.replyType()));
      checkAllReached(position -> true, "ended");
      return root.end(result);
    } catch (Throwable thrown) {
      failure = failureOf(root, thrown);
    }
    checkAllReached(
        position -> !position.startsWith(Positions.UNDO), "failed with " + failure.type());
    for (String trouble : root.compensations.run(new Scope(this, Positions.UNDO, root, null))) {
      failure = failure.withMessage(failure.message() + "; and its compensation " + trouble);
    }
    checkAllReached(position -> true, "ended");
    return root.fail(failure);
  }

  private Failure failureOf(Scope root, Throwable thrown) {
    passOnIfFatal(thrown);
    checkHalt();
    Interrupt interrupt = root.interrupt();
    if (interrupt == null) {
      return Failure.of(thrown);
    }
    if (interrupt.reason != Reason.CANCELLED) {
      throw interrupt;
    }
    return Cancellation.failure(requireNonNull(outside.cancellation()));
  }

  /**
   * A flip or an Error says nothing about the request, so it halts the run and does not fail the
   * turn.
   */
  void passOnIfFatal(Throwable thrown) {
    Mappers.flipIn(thrown)
        .ifPresent(flip -> {
          throw halt(new Ending.Flipped(flip));
        });
    if (thrown instanceof Error && !(thrown instanceof Interrupt)) {
      throw halt(new Ending.Errored(Failure.of(thrown)));
    }
  }

  /** JSON in the record that its type no longer reads is a divergence. */
  @SuppressWarnings("TypeParameterUnusedInFormals") // Callers hold the type beside its token.
  <T> T decodeRecorded(String position, String what, Json value, Type type) {
    try {
      return values.decode(value, type);
    } catch (IllegalArgumentException e) {
      throw diverge(
          position, "the recorded " + what + " cannot be read. " + e.getMessage(), "", "");
    }
  }

  /**
   * Whether the record has a call that the code made after the one at {@code position} had
   * returned.
   */
  boolean isActedOn(String position) {
    return finished
        || (Positions.isCompensation(position)
            ? turn.calls().containsKey(Positions.next(position))
            : compensating
                || Positions.withParents(position)
                    .map(Positions::next)
                    .anyMatch(turn.calls()::containsKey));
  }

  /** The recorded call at {@code position}, which must be this one; null if there is none. */
  @Nullable RecordedCall recorded(String position, Entry.Kind kind, String name, Json input) {
    RecordedCall call = turn.calls().get(position);
    if (call == null) {
      return null;
    }
    Entry.Called called = call.called();
    if (called.kind() != kind || !called.name().equals(name)) {
      throw diverge(
          position,
          "the record has "
              + describe(called.kind(), called.name())
              + ", but the code asks for "
              + describe(kind, name),
          "",
          "");
    }
    if (!called.input().sameAs(input)) {
      Difference difference = Difference.between(called.input(), input);
      throw diverge(
          position,
          "the input of " + describe(kind, name) + " differs" + difference.where(),
          difference.recorded(),
          difference.actual());
    }
    if (kind != Entry.Kind.VERSION) {
      reached.add(position);
    }
    return call;
  }

  /** Stops the run unless a call that is not in the record may be made now. */
  void admit(String position, Entry.Kind kind, String name) {
    if (finished || (compensating && !position.startsWith(Positions.UNDO))) {
      throw diverge(
          position,
          "the code asks for " + describe(kind, name) + ", which the record does not have",
          "",
          "");
    }
    checkNotStopping();
  }

  void checkNotStopping() {
    if (!outside.allowsNewCalls()) {
      throw halt(new Ending.Stopped());
    }
  }

  /** Whether the code has yet to come past something that is in the record. */
  boolean isReplaying() {
    return finished || reached.size() < recordedCalls;
  }

  void commit(Entry entry) {
    checkHalt();
    if (!outside.commit(entry)) {
      throw halt(new Ending.Stopped());
    }
  }

  /** Nothing is called for a turn that the store may yet refuse. */
  void awaitStart() {
    if (!outside.awaitStart()) {
      throw halt(new Ending.Stopped());
    }
  }

  void awaits(String position) {
    awaiting.add(position);
    pauses.lineSuspended();
  }

  void awaits(Entry.Held call) {
    held.add(call);
    pauses.lineSuspended();
  }

  String keyOf(String position, String name, Json input) {
    return EffectKeys.of(storeId, sessionId.toString(), turn.number(), position, name, input);
  }

  /** The call as of the last durable record; null if that does not have it. */
  @Nullable RecordedCall stored(String position) {
    OpenTurn now = outside.stored();
    return now == null ? null : now.calls().get(position);
  }

  /**
   * Remembers a value that is in the record, so that putting it in the state need not store it
   * again.
   */
  void noteRecorded(String where, Json value) {
    recordedBySize
        .computeIfAbsent(value.size(), size -> new ConcurrentHashMap<>())
        .put(where, value);
  }

  Optional<String> whereRecorded(Json value) {
    return recordedBySize.getOrDefault(value.size(), Map.of()).entrySet().stream()
        .limit(16)
        .filter(entry -> entry.getValue().sameAs(value))
        .map(Map.Entry::getKey)
        .findFirst();
  }

  /**
   * Runs work that touches guarded memory. A flip halts the run, whatever the agent's code catches.
   */
  <T> T guarded(Supplier<T> work) {
    try {
      return work.get();
    } catch (BitFlipException e) {
      throw halt(new Ending.Flipped(e));
    }
  }

  void checkHalt() {
    if (halt.get() != null) {
      throw new Interrupt(Reason.HALTED);
    }
  }

  Interrupt halt(Ending ending) {
    halt.updateAndGet(first -> first == null || ending instanceof Ending.Flipped ? ending : first);
    return new Interrupt(Reason.HALTED);
  }

  Interrupt diverge(String position, String problem, String recorded, String actual) {
    return halt(
        new Ending.Diverged(
            new Divergence(
                sessionId.toString(), turn.number(), position, problem, recorded, actual)));
  }

  private void checkAllReached(Predicate<String> positions, String how) {
    if (reached.size() < recordedCalls) {
      turn.inOrder().stream()
          .map(RecordedCall::called)
          .filter(called ->
              called.kind() != Entry.Kind.VERSION
                  && positions.test(called.position())
                  && !reached.contains(called.position()))
          .findFirst()
          .ifPresent(called -> {
            throw diverge(
                called.position(),
                "the record has "
                    + describe(called.kind(), called.name())
                    + ", but the code "
                    + how
                    + " before it",
                "",
                "");
          });
    }
  }

  private static String describe(Entry.Kind kind, String name) {
    return kind.name().toLowerCase(Locale.ROOT) + " " + name;
  }
}
