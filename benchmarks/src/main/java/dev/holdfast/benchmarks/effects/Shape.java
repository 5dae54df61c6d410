package dev.holdfast.benchmarks.effects;

/** How a client gets its ten calls made. */
enum Shape {
  /** In one turn or workflow. */
  EFFECTS,
  /** One turn or workflow calls ten new children, one after another, and each makes one call. */
  CHILDREN,
  /** It queues ten requests of one call each, and then takes their results. */
  QUEUED
}
