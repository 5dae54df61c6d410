package dev.holdfast.operator;

import java.util.Locale;

/** What an {@link Operator} may do. */
public enum Role {
  /** Send turns and signals, and follow them. */
  CALL,
  /** Read sessions, receipts, schedules and metrics. */
  VIEW,
  /** View, and answer requests for approval. */
  APPROVE,
  /** View, settle effects in doubt, cancel, resume, fork, run schedules, verify and repair. */
  OPERATE,
  /** All of those, and erase, back up and give up lost records. */
  ADMINISTER;

  public boolean includes(Role other) {
    return this == other || this == ADMINISTER || (other == VIEW && this != CALL);
  }

  /** The name in settings and messages, such as {@code approve}. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
