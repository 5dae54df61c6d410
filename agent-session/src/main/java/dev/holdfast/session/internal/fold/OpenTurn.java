package dev.holdfast.session.internal.fold;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.internal.record.Entry;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.pcollections.PMap;

/**
 * The unfinished turn.
 *
 * @param suspended its code has stopped, and running it again would get no further
 */
public record OpenTurn(
    Entry.TurnStarted started,
    PMap<String, RecordedCall> calls,
    Entry.@Nullable Cancelled cancelled,
    boolean suspended) {
  public long number() {
    return started.turn();
  }

  public List<RecordedCall> inOrder() {
    return calls.values().stream().sorted(Comparator.comparingInt(RecordedCall::order)).toList();
  }

  /** Calls with no result, oldest first. A cancelled turn waits for nothing but its effects. */
  public List<RecordedCall> pending() {
    return calls.values().stream()
        .filter(
            call ->
                call.result() == null
                    && (cancelled == null || call.called().kind() == Entry.Kind.EFFECT))
        .sorted(Comparator.comparingInt(RecordedCall::order))
        .toList();
  }

  /** The name by which an operator knows a call. */
  public String callId(RecordedCall call) {
    return number() + "." + call.called().position();
  }

  public Optional<Long> nextDeadline() {
    return pending().stream()
        .map(call -> call.called().deadline())
        .filter(Objects::nonNull)
        .min(Comparator.naturalOrder());
  }

  RecordedCall call(String position) {
    return requireNonNull(calls.get(position), position);
  }

  OpenTurn with(RecordedCall call) {
    return new OpenTurn(started, calls.plus(call.called().position(), call), cancelled, false);
  }
}
