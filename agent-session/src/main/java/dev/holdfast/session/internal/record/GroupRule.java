package dev.holdfast.session.internal.record;

import java.util.Arrays;

/** When a group of branches cancels those that are still running. */
public enum GroupRule {
  /** Never. */
  ALL("branches"),
  /** At the first failure. */
  FAIL_FAST("fail-fast"),
  /** When the first has ended. */
  RACE("race"),
  /** When branch 0 has ended. Branch 1 takes requests until then. */
  ANSWERING("answering");

  private final String callName;

  GroupRule(String callName) {
    this.callName = callName;
  }

  /** The name under which such a group is recorded. */
  public String callName() {
    return callName;
  }

  public static GroupRule ofCall(String name) {
    return Arrays.stream(values())
        .filter(rule -> rule.callName.equals(name))
        .findFirst()
        .orElseThrow();
  }
}
