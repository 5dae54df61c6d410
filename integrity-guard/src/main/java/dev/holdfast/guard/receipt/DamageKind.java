package dev.holdfast.guard.receipt;

/** How a record departs from what was written. */
public enum DamageKind {
  /** Its bytes no longer match its seal. */
  FLIP,
  /** It is missing, and later records exist. */
  GAP,
  /** It is missing from the end of its stream. */
  LOST_TAIL,
  /** It verifies alone, but belongs to another history than its neighbours. */
  BROKEN_CHAIN,
  /** The stream is whole, but shorter than a copy or a node saw it. */
  ROLLBACK,
  /** The database cannot read it, or today's code cannot decode its intact bytes. */
  UNREADABLE,
  /** It is an index or a row of the store's own accounts, and disagrees with what it describes. */
  MISMATCH
}
