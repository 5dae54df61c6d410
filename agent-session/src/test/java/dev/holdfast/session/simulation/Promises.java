package dev.holdfast.session.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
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

/** Holds what is stored, sent and answered against the README's promises. */
final class Promises {
  private final World world;
  private final List<String> broken = new ArrayList<>();

  /** By the key of each stored intent, whether its turn had been cancelled before it. */
  private final Map<String, Boolean> intents = new HashMap<>();

  private final Map<String, String> keyOfPayment = new HashMap<>();
  private final Set<String> started = new HashSet<>();
  private final Set<String> actions = new HashSet<>();
  private final Set<String> takenSignals = new HashSet<>();
  private final Map<String, Entry.TurnEnded> ends = new HashMap<>();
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
      if (entry instanceof Entry.TurnStarted start) {
        check(
            turn == null && started.add(id + start.requestId()),
            "A request began a second turn, or one inside another");
      } else if (entry instanceof Entry.Called called && called.key() != null) {
        intents.put(called.key().asText(), turn != null && turn.cancelled() != null);
      } else if (entry instanceof Entry.Action action) {
        check(actions.add(id + action.id()), "An action was taken twice");
      } else if (entry instanceof Entry.Released released && released.failure() != null) {
        world.note("take-over", id);
        check(
            world.everyProcess.get(turn.runs().owner().intValue()).hasEverLapsed(),
            "A turn was taken from a process that held its lease");
      } else if (entry instanceof Entry.TurnEnded ended) {
        ends.put(id + turn.started().requestId(), ended);
        ended(id, Fold.apply(before, record.subList(0, record.size() - 1)).open(), ended);
      }
    }
  }

  private void ended(SessionId id, OpenTurn turn, Entry.TurnEnded end) {
    for (RecordedCall call : turn.calls().values()) {
      if (call.called().key() != null) {
        boolean done = call.result() != null && !call.result().hasFailed();
        check(
            done == world.shop.hasPerformed(call.called().key().asText()),
            "The record and the receiver disagree about an effect");
      } else if (call.called().kind() == Entry.Kind.SIGNAL && call.result() != null) {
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
    Entry.TurnEnded end = ends.get(id + ask.requestId());
    if (ask.untilStarted()) {
      check(
          answer instanceof Answer.Done && started.contains(id + ask.requestId()),
          "A request was accepted before it was stored");
    } else if (check(end != null, "A reply came before the turn's end was stored")) {
      check(
          answer instanceof Answer.Replied reply
              ? !end.result().hasFailed() && reply.value().sameAs(end.result().value())
              : end.result().hasFailed(),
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
