package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.State;
import dev.holdfast.session.Turn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** The turn's own line of calls, and what only it may do. */
final class TurnScope extends Scope implements Turn {
  private final TurnState state;
  private final Deque<Consumer<Calls>> compensations = new ArrayDeque<>();
  private final Map<String, Integer> versions = new HashMap<>();

  TurnScope(Execution execution) {
    super(execution, "", true);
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
    compensations.push(calls -> calls.effect(call, input, tool));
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
                    () -> values.encode(name, source.apply(input)).read()),
                type));
  }

  Entry.TurnEnded end(Result reply) {
    return new Entry.TurnEnded(reply, state.changes(), state.digest());
  }

  /** Runs every compensation, last first, and returns the failures among them. */
  List<String> compensate(Calls calls) {
    List<String> failures = new ArrayList<>();
    for (Consumer<Calls> compensation : compensations) {
      try {
        compensation.accept(calls);
      } catch (RuntimeException e) {
        failures.add(String.valueOf(e.getMessage()));
      }
    }
    return failures;
  }
}
