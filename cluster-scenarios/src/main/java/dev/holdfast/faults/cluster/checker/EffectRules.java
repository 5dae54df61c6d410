package dev.holdfast.faults.cluster.checker;

import dev.holdfast.faults.cluster.checker.Violation.Property;
import dev.holdfast.faults.cluster.history.History;
import dev.holdfast.faults.cluster.history.Observation.Delivered;
import dev.holdfast.faults.cluster.history.Observation.LookedUp;
import dev.holdfast.faults.cluster.history.Observation.Resolved;
import dev.holdfast.faults.cluster.history.Observation.StoredSession;
import dev.holdfast.faults.cluster.history.Observation.StoredTurn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Holds what the receiver got against what the sessions recorded. Each turn has one effect. */
final class EffectRules {
  private EffectRules() {}

  static void check(History history, StoredSession session, Consumer<Violation> found) {
    Map<String, List<Delivered>> byRequest =
        history.all(Delivered.class).stream()
            .filter(delivery -> delivery.session().equals(session.session()))
            .collect(
                Collectors.groupingBy(Delivered::requestId, HashMap::new, Collectors.toList()));
    for (StoredTurn turn : session.turns()) {
      List<Delivered> deliveries =
          Objects.requireNonNullElse(byRequest.remove(turn.requestId()), List.of());
      if (deliveries.stream().anyMatch(delivery -> !delivery.key().equals(turn.key()))) {
        found.accept(new Violation(Property.ONE_KEY, turn + " was delivered as " + deliveries));
      }
      if ((turn.ended() || turn.ticket() != null)
          && deliveries.stream()
              .noneMatch(delivery -> Objects.equals(delivery.ticket(), turn.ticket()))) {
        found.accept(
            new Violation(
                Property.DELIVERED, turn + " is done, but the receiver had " + deliveries));
      }
      // An intent is committed before each delivery, and a permission is given before each repeat.
      for (int i = 0; i < deliveries.size(); i++) {
        if (i >= turn.intents() || i > repeatsAllowed(history, deliveries.get(i))) {
          found.accept(
              new Violation(
                  Property.BY_POLICY,
                  deliveries.get(i) + " is delivery " + (i + 1) + " of " + turn));
        }
      }
    }
    byRequest
        .values()
        .forEach(deliveries ->
            found.accept(
                new Violation(Property.BY_POLICY, "no intent is stored for " + deliveries)));
  }

  static void checkKeysAreNotShared(History history, Consumer<Violation> found) {
    Map<String, Delivered> first = new HashMap<>();
    for (Delivered delivery : history.all(Delivered.class)) {
      Delivered other = first.computeIfAbsent(delivery.key(), key -> delivery);
      if (!other.session().equals(delivery.session())
          || !other.requestId().equals(delivery.requestId())) {
        found.accept(new Violation(Property.ONE_KEY, delivery + " shares its key with " + other));
      }
    }
  }

  private static long repeatsAllowed(History history, Delivered delivery) {
    long byOperator =
        history.all(Resolved.class).stream()
            .filter(word -> word.key().equals(delivery.key()) && word.at() <= delivery.at())
            .count();
    return switch (delivery.policy()) {
      case SEND_AGAIN -> Long.MAX_VALUE;
      case PARK -> byOperator;
      case ASK_PROVIDER ->
          byOperator
              + history.all(LookedUp.class).stream()
                  .filter(lookup ->
                      lookup.key().equals(delivery.key())
                          && !lookup.found()
                          && lookup.at() <= delivery.at())
                  .count();
    };
  }
}
