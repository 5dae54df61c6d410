package dev.holdfast.guard.gate;

/** What it costs to lose a region's bytes. */
public enum RegionClass {
  /** Nothing else determines them: events, heads, pending intents, session state. */
  CRITICAL,
  /** They can be derived again from a declared source: snapshots, derived values. */
  REGENERABLE,
  /** A cache that its owner exempts from checking. */
  REGENERABLE_LOSSLESS
}
