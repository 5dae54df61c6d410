package dev.holdfast.guard.receipt;

/** What came of a piece of damage. */
public enum Outcome {
  /** Found, and not acted on yet. */
  DETECTED,
  /** The original bytes are back, proved by their hash. */
  REPAIRED,
  /** Derived again from its source. */
  REDERIVED,
  /** Taken out of use; nothing depends on it. */
  SET_ASIDE,
  /** No source has the original. */
  UNREPAIRED,
  /** An operator has accepted its loss. */
  GIVEN_UP
}
