package dev.holdfast.session.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.Messages;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Positions;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Chunks;
import dev.holdfast.session.internal.state.Keys;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Holds what is stored, sent and answered against the README's promises. */
final class Promises {
  private final World world;
  private final List<String> broken = new ArrayList<>();

  /** By the key of each stored intent, whether its turn had been cancelled before it. */
  private final Map<String, Boolean> intents = new HashMap<>();

  private final Map<String, String> keyOfPayment = new HashMap<>();

  private final Set<String> actions = new HashSet<>();
  private final Set<String> takenSignals = new HashSet<>();
  private final Set<String> stored = new HashSet<>();
  private final Map<SessionId, List<String>> queues = new HashMap<>();
  private final Map<String, Result> outcomes = new HashMap<>();
  private final Map<SessionId, Integer> successes = new HashMap<>();

  Promises(World world) {
    this.world = world;
  }

  boolean check(boolean holds, String complaint) {
    if (!holds) {
      broken.add(complaint);
    }
    return holds;
  }

  boolean anyBroken() {
    return !broken.isEmpty();
  }

  List<String> broken() {
    return broken;
  }

  void stored(SessionId id, SessionState before, List<Entry> record) {
    OpenTurn turn = before.open();
    for (Entry entry : record) {
      requests(id, entry);
      if (entry instanceof Entry.TurnStarted) {
        check(turn == null, "A turn began inside another");
      } else if (entry instanceof Entry.Called called && called.kind() == Entry.Kind.EFFECT) {
        intents.put(
            called.key().asText(),
            turn != null
                && turn.cancelled() != null
                && !Positions.isCompensation(called.position()));
      } else if (entry instanceof Entry.Suspended suspended && !suspended.held().isEmpty()) {
        world.note("held", id);
      } else if (entry instanceof Entry.Action action) {
        check(actions.add(id + action.id()), "An action was taken twice");
      } else if (entry instanceof Entry.Released released && released.failure() != null) {
        world.note("take-over", id);
        check(
            world.everyProcess.get(turn.runs().owner().intValue()).hasEverLapsed(),
            "A turn was taken from a process that held its lease");
      } else if (entry instanceof Entry.TurnEnded ended) {
        conclude(id, turn.started().requestId(), ended.result());
        ended(id, Fold.apply(before, record.subList(0, record.size() - 1)).open(), ended);
      }
    }
  }

  /** Each request is stored once, and is taken once, in its order. */
  private void requests(SessionId id, Entry entry) {
    List<String> queue = queues.computeIfAbsent(id, first -> new ArrayList<>());
    if (entry instanceof Entry.Queued queued) {
      check(stored.add(id + queued.requestId()), "A request was stored twice");
      queue.add(queued.requestId());
    } else if (entry instanceof Entry.TurnStarted start) {
      check(
          queue.isEmpty()
              ? stored.add(id + start.requestId())
              : queue.remove(0).equals(start.requestId()),
          "A request began a second turn, or jumped the queue");
    } else if (entry instanceof Entry.Withdrawn withdrawn) {
      check(queue.remove(withdrawn.requestId()), "A request that had begun was withdrawn");
      world.note(RecordCodec.readFailure(withdrawn.failure()).type() + " in the queue", id);
      conclude(id, withdrawn.requestId(), new Result(null, withdrawn.failure(), null));
    } else if (entry instanceof Entry.Completed completed
        && completed.result().value() != null
        && new String(completed.result().value().read(), UTF_8).startsWith("{\"type\":\"queue\"")) {
      check(
          queue.remove(0).equals(Messages.requestIn(completed.result().value()).requestId()),
          "A turn took a request out of order");
    } else if (entry instanceof Entry.Called called && called.kind() == Entry.Kind.REPLY) {
      conclude(id, called.name(), called.result());
    }
  }

  private void conclude(SessionId id, String requestId, Result outcome) {
    check(outcomes.put(id + requestId, outcome) == null, "A request had two outcomes");
  }

  private void ended(SessionId id, OpenTurn turn, Entry.TurnEnded end) {
    Set<String> returned =
        turn.calls().values().stream()
            .filter(call -> call.called().kind() == Entry.Kind.RETURN)
            .map(call -> call.called().input().asText())
            .collect(Collectors.toSet());
    for (RecordedCall call : turn.inOrder()) {
      Entry.Called called = call.called();
      world.note(
          Positions.isCompensation(called.position()) && called.kind() == Entry.Kind.EFFECT
              ? "undone"
              : called.kind().name(),
          id);
      if (called.kind() == Entry.Kind.REQUEST && call.result() != null) {
        outcomes.putIfAbsent(
            id + Messages.requestIn(call.result().value()).requestId(), end.result());
      } else if (called.kind() == Entry.Kind.CHILD && call.result() != null) {
        Result own = outcomes.get(called.name() + called.key().asText());
        check(
            own != null
                && (own.hasFailed()
                    ? call.result().value() == null
                    : own.value().sameAs(call.result().value())),
            "A parent's result is not its child's outcome");
      } else if (called.kind() == Entry.Kind.EFFECT) {
        boolean done = call.result() != null && !call.result().hasFailed();
        check(
            done == world.shop.hasPerformed(call.called().key().asText()),
            "The record and the receiver disagree about an effect");
      } else if (call.called().kind() == Entry.Kind.SIGNAL
          && call.result() != null
          && !returned.contains(called.position())) {
        Json signal = call.result().value();
        world.note(signal == null ? "timeout of a wait" : "signal taken", id);
        check(signal == null || takenSignals.add(signal.asText()), "A signal was taken twice");
      }
    }
    if (end.result().hasFailed()) {
      String type = end.result().readFailure().type();
      check(
          turn.cancelled() != null || type.equals(CallFailedException.class.getName()),
          "A turn failed with " + type);
    } else {
      check(
          end.result().value().asText().startsWith(successes.merge(id, 1, Integer::sum) + " "),
          "A turn did not see the state that the last one left");
    }
  }

  void sent(String payment, String key) {
    if (check(intents.containsKey(key), "An effect left before its intent was stored")) {
      check(!intents.get(key), "An effect began after a cancel");
    }
    check(
        keyOfPayment.computeIfAbsent(payment, first -> key).equals(key),
        "An effect was sent under a second key");
  }

  void answered(SessionId id, Command.Ask ask, Answer answer) {
    Result outcome = outcomes.get(id + ask.requestId());
    if (ask.untilStored()) {
      check(
          answer instanceof Answer.Done && stored.contains(id + ask.requestId()),
          "A request was accepted before it was stored");
    } else if (check(outcome != null, "A reply came before it was stored")) {
      check(
          answer instanceof Answer.Replied reply
              ? !outcome.hasFailed() && reply.value().sameAs(outcome.value())
              : outcome.hasFailed(),
          "A reply is not the stored one");
    }
  }

  /** A cancel may find nothing to cancel, or a turn that another has cancelled. */
  void acted(SessionId id, Command.Action action, Answer answer) {
    if (action instanceof Command.Signal) {
      check(
          answer instanceof Answer.Done && actions.contains(id + action.id()),
          "A signal was accepted before it was stored");
    } else if (actions.contains(id + action.id())) {
      check(answer instanceof Answer.Done, "A cancel was stored, and yet refused");
    }
  }

  void atEnd() {
    check(outcomes.keySet().equals(stored), "A stored request never ended");
    for (SessionId id : World.SESSIONS) {
      check(
          count(world.database.state(id).values()) == successes.getOrDefault(id, 0),
          "The state does not count the turns that succeeded");
    }
  }

  static int count(Chunks values) {
    byte[] count = values.get(Keys.VALUE + "count");
    return count == null ? 0 : Integer.parseInt(new String(count, UTF_8));
  }
}
