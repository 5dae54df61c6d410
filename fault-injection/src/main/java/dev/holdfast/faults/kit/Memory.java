package dev.holdfast.faults.kit;

/** The parts of a live session that {@link TestSession#flip} can damage. */
public enum Memory {
  /** Its values and lists. */
  STATE,
  /** The unfinished turn's request, intents, keys and results. */
  PENDING
}
