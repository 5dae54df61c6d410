package dev.holdfast.faults.cluster.checker;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a history shows. Only a valid one passes. */
public record Judgement(List<Violation> violations, List<String> doubts) {
  /** A violation outweighs a doubt. */
  public enum Validity {
    VALID,
    INVALID,
    UNKNOWN
  }

  public Validity validity() {
    return !violations.isEmpty()
        ? Validity.INVALID
        : doubts.isEmpty() ? Validity.VALID : Validity.UNKNOWN;
  }

  public Set<Violation.Property> broken() {
    return violations.stream()
        .map(Violation::property)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  @Override
  public String toString() {
    return validity().name().toLowerCase(Locale.ROOT)
        + Stream.concat(violations.stream().limit(10), doubts.stream())
            .map(reason -> "\n  " + reason)
            .collect(Collectors.joining());
  }
}
