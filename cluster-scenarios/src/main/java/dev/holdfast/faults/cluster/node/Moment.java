package dev.holdfast.faults.cluster.node;

/** A point in a node's work where it can be held, so that a fault lands exactly there. */
public enum Moment {
  /** The supervisor is reading an original from the mirror. */
  READING_MIRROR,
  /** It has planned a repair, and has not begun the transaction. */
  REPAIR_PLANNED,
  /** Its transaction has written everything, holds its locks, and is about to commit. */
  REPAIR_UNCOMMITTED,
  /** It has committed, and has not heard so. */
  REPAIR_COMMITTED,
  /** An owner's append has moved the head, and is about to commit. */
  APPEND_UNCOMMITTED,
  /** An owner has committed an intent, and is about to deliver the effect. */
  EFFECT_UNSENT,
  /** The receiver has the effect, and its result is not recorded. */
  EFFECT_SENT
}
