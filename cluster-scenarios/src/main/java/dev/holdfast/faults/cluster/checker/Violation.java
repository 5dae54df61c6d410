package dev.holdfast.faults.cluster.checker;

/** A promise that a history breaks, and the observations that show it. */
public record Violation(Property property, String evidence) {
  /** The promises that are checked. */
  public enum Property {
    /** An acknowledged turn is in every later read, and in the store. */
    VISIBLE,
    /** A read shows whole turns only. */
    NOT_TORN,
    /** A read shows no less than an earlier one did. */
    NOT_BACKWARD,
    /** Replies, reads and the store agree on one order of a session's turns, each there once. */
    ONE_ORDER,
    /** Every turn that was begun has ended. */
    FINISHED,
    /** An effect has one key, which no other effect has. */
    ONE_KEY,
    /** An effect is delivered again only as its policy allows. */
    BY_POLICY,
    /** An effect that is recorded as done was delivered, and has the receiver's answer. */
    DELIVERED,
    /** A repair's row, receipt and quarantine change in one commit. */
    ATOMIC_REPAIR,
    /** Each piece of damage ends as its original, with one receipt. */
    REPAIRED_ONCE
  }

  @Override
  public String toString() {
    return property + ": " + evidence;
  }
}
