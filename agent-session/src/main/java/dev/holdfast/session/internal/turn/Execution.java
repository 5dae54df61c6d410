package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.effect.InheritedKeys;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.turn.Interrupt.Reason;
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
  private static final String UNDO = "undo.";

  final String storeId;
  final SessionId sessionId;
  final SessionState before;
  final OpenTurn turn;
  final ValueCodec values;
  final Surroundings outside;
  final InheritedKeys inheritedKeys;

  private final Set<String> reached = ConcurrentHashMap.newKeySet();
  private final Queue<String> awaiting = new ConcurrentLinkedQueue<>();
  private final Map<Integer, Map<String, Json>> recordedBySize = new ConcurrentHashMap<>();
  private final AtomicReference<@Nullable Ending> halt = new AtomicReference<>();
  private final boolean finished;
  private final boolean compensating;

  /** {@code finished} is for a turn that is only being checked, and whose record is complete. */
  public Execution(
      String storeId,
      SessionId sessionId,
      SessionState before,
      ValueCodec values,
      Surroundings outside,
      boolean finished) {
    this.storeId = storeId;
    this.sessionId = sessionId;
    this.before = before;
    this.turn = requireNonNull(before.open());
    this.values = values;
    this.outside = outside;
    this.finished = finished;
    this.inheritedKeys = new InheritedKeys(before, storeId);
    this.compensating =
        turn.calls().keySet().stream().anyMatch(position -> position.startsWith(UNDO));
  }

  public <I, O> Ending run(AgentDefinition<I, O> definition) {
    boolean sawCancel = outside.cancellation() != null;
    try {
      Entry.TurnEnded ended = runToEnd(definition);
      checkHalt();
      return new Ending.Reached(ended);
    } catch (Interrupt e) {
      return Objects.requireNonNullElseGet(
          halt.get(),
          () -> new Ending.Reached(new Entry.Suspended(List.copyOf(awaiting), sawCancel)));
    } catch (BitFlipException e) {
      return new Ending.Flipped(e);
    }
  }

  private <I, O> Entry.TurnEnded runToEnd(AgentDefinition<I, O> definition) {
    TurnScope root = new TurnScope(this);
    noteRecorded(Change.REQUEST, turn.started().request());
    Failure failure;
    try {
      O reply =
          definition
              .agent()
              .run(root, values.<I>decode(turn.started().request(), definition.requestType()));
      root.check();
      Result result = Result.of(values.encode("The reply", reply));
      checkAllReached(position -> true, "ended");
      return root.end(result);
    } catch (Throwable thrown) {
      failure = failureOf(root, thrown);
    }
    checkAllReached(position -> !position.startsWith(UNDO), "failed with " + failure.type());
    for (String trouble : root.compensate(new Scope(this, UNDO, false))) {
      failure =
          new Failure(failure.type(), failure.message() + "; and its compensation " + trouble);
    }
    checkAllReached(position -> true, "ended");
    return new Entry.TurnEnded(Result.failed(failure), List.of(), before.values().digest());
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
    return cancelled(requireNonNull(outside.cancellation()));
  }

  public static Failure cancelled(Entry.Cancelled cancelled) {
    return new Failure(
        SessionException.TurnFailed.CANCELLED,
        "by "
            + cancelled.operator()
            + (cancelled.reason().isEmpty() ? "" : ": " + cancelled.reason()));
  }

  /**
   * Trouble with this process or deployment says nothing about the request, so it is never
   * recorded.
   */
  void passOnIfFatal(Throwable thrown) {
    Mappers.flipIn(thrown)
        .ifPresent(
            flip -> {
              throw halt(new Ending.Flipped(flip));
            });
    if (thrown instanceof OutOfMemoryError) {
      throw halt(new Ending.Stopped());
    }
    if (thrown instanceof LinkageError) {
      throw diverge("its code", "it cannot be linked: " + thrown, "", "");
    }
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
    reached.add(position);
    return call;
  }

  /** Stops the run unless a call that is not in the record may be made now. */
  void admit(String position, Entry.Kind kind, String name) {
    if (finished || (compensating && !position.startsWith(UNDO))) {
      throw diverge(
          position,
          "the code asks for " + describe(kind, name) + ", which the record does not have",
          "",
          "");
    }
    if (!outside.allowsNewCalls()) {
      throw halt(new Ending.Stopped());
    }
  }

  /** Whether the code has yet to come past something that is in the record. */
  boolean isReplaying() {
    return finished || reached.size() < turn.calls().size();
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
    if (reached.size() < turn.calls().size()) {
      turn.inOrder().stream()
          .map(RecordedCall::called)
          .filter(
              called ->
                  called.kind() != Entry.Kind.VERSION
                      && positions.test(called.position())
                      && !reached.contains(called.position()))
          .findFirst()
          .ifPresent(
              called -> {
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
