package dev.holdfast.faults.cluster.checker;

import dev.holdfast.faults.cluster.checker.Violation.Property;
import dev.holdfast.faults.cluster.history.History;
import dev.holdfast.faults.cluster.history.Observation;
import dev.holdfast.faults.cluster.history.Observation.Asked;
import dev.holdfast.faults.cluster.history.Observation.Seen;
import dev.holdfast.faults.cluster.history.Observation.StoredSession;
import dev.holdfast.faults.cluster.history.Observation.StoredTurn;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Holds one session's replies and reads against its stored turns, and against real time. */
final class TurnRules {
  private TurnRules() {}

  static void check(History history, StoredSession session, Consumer<Violation> found) {
    String name = session.session();
    List<String> order =
        session.turns().stream().filter(StoredTurn::ended).map(StoredTurn::requestId).toList();
    List<Asked> asks =
        history.all(Asked.class).stream().filter(ask -> ask.session().equals(name)).toList();
    List<Asked> acknowledged = asks.stream().filter(ask -> ask.failure() == null).toList();
    Map<String, Long> firstAsked =
        asks.stream().collect(Collectors.toMap(Asked::requestId, Asked::from, Math::min));
    if (!session.status().equals("idle") || order.size() < session.turns().size()) {
      found.accept(new Violation(Property.FINISHED, name + " ended the run " + session.status()));
    }
    for (int i = 0; i < session.turns().size(); i++) {
      StoredTurn turn = session.turns().get(i);
      if (turn.number() != i + 1L
          || !firstAsked.containsKey(turn.requestId())
          || (turn.ended() && order.indexOf(turn.requestId()) != i)) {
        found.accept(
            new Violation(
                Property.ONE_ORDER, name + " has a turn out of place, twice or unasked: " + turn));
      }
    }
    for (Asked ask : acknowledged) {
      int place = order.indexOf(ask.requestId());
      if (place < 0) {
        found.accept(new Violation(Property.VISIBLE, "the store lacks " + ask));
      } else if (ask.turn() != place + 1L) {
        found.accept(new Violation(Property.ONE_ORDER, ask + " is stored as turn " + (place + 1)));
      } else {
        requireAskedBy(ask.to(), order.subList(0, place), firstAsked, ask, found);
      }
    }
    List<Seen> reads =
        history.answeredReads().stream().filter(read -> read.session().equals(name)).toList();
    for (Seen read : reads) {
      List<String> turns = read.ended();
      if (!read.begun().equals(turns)) {
        found.accept(new Violation(Property.NOT_TORN, read.toString()));
      }
      if (turns.size() > order.size() || !order.subList(0, turns.size()).equals(turns)) {
        found.accept(new Violation(Property.ONE_ORDER, read + " is not a beginning of " + order));
      }
      requireAskedBy(read.to(), turns, firstAsked, read, found);
      acknowledged.stream()
          .filter(ask -> ask.to() < read.from() && !turns.contains(ask.requestId()))
          .findFirst()
          .ifPresent(ask ->
              found.accept(new Violation(Property.VISIBLE, read + " is stale: it lacks " + ask)));
      reads.stream()
          .filter(earlier -> earlier.to() < read.from() && earlier.ended().size() > turns.size())
          .findFirst()
          .ifPresent(earlier ->
              found.accept(new Violation(Property.NOT_BACKWARD, read + " came after " + earlier)));
    }
  }

  /** Nothing can come after a turn that nobody had asked for yet. */
  private static void requireAskedBy(
      long time,
      List<String> before,
      Map<String, Long> firstAsked,
      Observation evidence,
      Consumer<Violation> found) {
    before.stream()
        .filter(id -> firstAsked.getOrDefault(id, 0L) > time)
        .findFirst()
        .ifPresent(id ->
            found.accept(
                new Violation(
                    Property.ONE_ORDER,
                    evidence + " follows " + id + ", which was asked for later")));
  }
}
