/** Judges a history. Pure functions that know nothing of how it was produced. */
@NullMarked
package dev.holdfast.faults.cluster.checker;

import org.jspecify.annotations.NullMarked;
