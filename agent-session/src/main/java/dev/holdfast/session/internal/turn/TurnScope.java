package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.State;
import dev.holdfast.session.Turn;
import dev.holdfast.session.UnusableResultException;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import dev.langchain4j.agent.tool.Tool;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** The turn's own line of calls, and what only it may do. */
final class TurnScope extends Scope implements Turn {
  /** {@code undoes} is the position and name of an effect. */
  private record Compensation(Consumer<Calls> work, Optional<Map.Entry<String, String>> undoes) {}

  private final TurnState state;
  private final Deque<Compensation> compensations = new ArrayDeque<>();
  private final Map<String, Integer> versions = new HashMap<>();

  TurnScope(Execution execution) {
    super(execution, "");
    state = new TurnState(execution, this::checkInOwnCode);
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
  public State state() {
    return state;
  }

  @Override
  public <I, O> void onFailure(Call<O> call, I input, Tool<? super I, ? extends O> tool) {
    checkInOwnCode();
    if (!execution.turn.beganInR1()) {
      // Refused now, since when it is needed a refusal would leave the work standing.
      var unused = execution.guarded(() -> execution.values.encodeArguments(call.name(), input));
    }
    compensations.push(
        new Compensation(
            calls -> calls.effect(call, input, tool), execution.doneEffects.takeLatest()));
  }

  /** A marker takes no position, so adding or removing one moves no other call. */
  @Override
  public int version(String change, int latest) {
    return call(
        () ->
            versions.computeIfAbsent(
                change,
                name -> {
                  String position = "version." + name;
                  RecordedCall recorded =
                      execution.recorded(position, Entry.Kind.VERSION, name, Json.ofNull());
                  if (recorded != null) {
                    return execution.values.<Integer>decode(
                        requireNonNull(requireNonNull(recorded.result()).value()), Integer.class);
                  }
                  int version = execution.isReplaying() ? 0 : latest;
                  execution.outside.record(
                      Entry.Called.done(
                          position,
                          Entry.Kind.VERSION,
                          name,
                          Json.ofNull(),
                          Result.of(execution.values.encode(name, version))));
                  return version;
                }));
  }

  @Override
  public <I, O> O derived(
      String name, I input, Class<O> type, Function<? super I, ? extends O> source) {
    ValueCodec values = execution.values;
    return call(
        () ->
            values.<O>decode(
                execution.outside.derived(
                    name,
                    values.encodeStepInput(name, input),
                    () -> values.encode(name, source.apply(input), type).read()),
                type));
  }

  Entry.TurnEnded end(Result reply) {
    return new Entry.TurnEnded(reply, state.changes(), state.digest(), null);
  }

  Entry.TurnEnded fail(Failure failure) {
    return new Entry.TurnEnded(
        Result.failed(failure),
        state.keptChanges(),
        state.keptDigest(),
        execution.doneEffects.names());
  }

  /** Runs every compensation, last first, and returns the failures among them. */
  List<String> compensate(Calls calls) {
    List<String> failures = new ArrayList<>();
    for (Compensation compensation : compensations) {
      try {
        compensation.work.accept(calls);
      } catch (UnusableResultException e) {
        // It was done, and nobody reads a compensation's result.
      } catch (RuntimeException e) {
        failures.add(String.valueOf(e.getMessage()));
        compensation.undoes.ifPresent(
            effect -> execution.doneEffects.add(effect.getKey(), effect.getValue()));
      }
    }
    return failures;
  }
}
