/**
 * Turns of ten durable calls under load: against DBOS, alone, over a range of sessions, and soaked.
 */
@NullMarked
package dev.holdfast.benchmarks.effects;

import org.jspecify.annotations.NullMarked;
