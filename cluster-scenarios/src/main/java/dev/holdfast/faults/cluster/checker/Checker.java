package dev.holdfast.faults.cluster.checker;

import dev.holdfast.faults.cluster.history.History;
import dev.holdfast.faults.cluster.history.Observation.Asked;
import dev.holdfast.faults.cluster.history.Observation.Damaged;
import dev.holdfast.faults.cluster.history.Observation.Delivered;
import dev.holdfast.faults.cluster.history.Observation.Injected;
import dev.holdfast.faults.cluster.history.Observation.Sampled;
import dev.holdfast.faults.cluster.history.Observation.Seen;
import dev.holdfast.faults.cluster.history.Observation.StoredSession;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Judges a history by what is in it, and by nothing else. */
public final class Checker {
  private Checker() {}

  public static Judgement check(History history) {
    List<Violation> violations = new ArrayList<>();
    List<String> doubts = new ArrayList<>();
    Set<String> stored =
        history.all(StoredSession.class).stream()
            .map(StoredSession::session)
            .collect(Collectors.toSet());
    Stream.of(
            history.acknowledged().stream().map(Asked::session),
            history.answeredReads().stream().map(Seen::session),
            history.all(Delivered.class).stream().map(Delivered::session),
            history.all(Damaged.class).stream().map(Damaged::session))
        .flatMap(names -> names)
        .distinct()
        .filter(name -> !stored.contains(name))
        .forEach(name -> doubts.add("the final state of session " + name + " was not read"));
    for (StoredSession session : history.all(StoredSession.class)) {
      TurnRules.check(history, session, violations::add);
      EffectRules.check(history, session, violations::add);
      RepairRules.check(history, session, violations::add);
    }
    EffectRules.checkKeysAreNotShared(history, violations::add);
    List<Injected> faults = history.all(Injected.class);
    if (history.acknowledged().stream()
        .noneMatch(ask -> faults.stream().allMatch(fault -> ask.to() < fault.from()))) {
      doubts.add("no turn was acknowledged before the first fault");
    }
    if (history.answeredReads().stream()
        .noneMatch(read -> faults.stream().allMatch(fault -> read.from() > fault.from()))) {
      doubts.add("no read was answered once the faults had begun");
    }
    if (history.all(Sampled.class).stream()
        .noneMatch(sample ->
            sample.quarantined()
                && !sample.restored()
                && faults.stream()
                    .anyMatch(
                        fault -> fault.from() <= sample.from() && sample.to() <= fault.to()))) {
      doubts.add("no fault overlapped a repair");
    }
    return new Judgement(violations, doubts);
  }
}
