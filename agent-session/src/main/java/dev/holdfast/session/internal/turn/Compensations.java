package dev.holdfast.session.internal.turn;

import dev.holdfast.session.Calls;
import dev.holdfast.session.UnusableResultException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** What undoes the work of one line of calls, and of the branches that it took over. */
final class Compensations {
  /** {@code undoes} is the position and name of an effect. */
  private record Compensation(Consumer<Calls> work, Optional<Map.Entry<String, String>> undoes) {}

  private final DoneEffects doneEffects;
  private final List<Compensation> registered = new ArrayList<>(0);

  Compensations(DoneEffects doneEffects) {
    this.doneEffects = doneEffects;
  }

  /** {@code next} is the position of the line's next call. */
  void add(String next, Consumer<Calls> work) {
    registered.add(new Compensation(work, doneEffects.takeLatest(next)));
  }

  void addAll(Compensations later) {
    registered.addAll(later.registered);
  }

  /** Runs each, last first, and returns the failures among them. */
  List<String> run(Calls calls) {
    List<String> failures = new ArrayList<>();
    for (int index = registered.size() - 1; index >= 0; index--) {
      Compensation compensation = registered.get(index);
      try {
        compensation.work.accept(calls);
      } catch (UnusableResultException e) {
        // It was done, and nobody reads a compensation's result.
      } catch (RuntimeException e) {
        failures.add(String.valueOf(e.getMessage()));
        compensation.undoes.ifPresent(
            effect -> doneEffects.add(effect.getKey(), effect.getValue()));
      }
    }
    return failures;
  }
}
