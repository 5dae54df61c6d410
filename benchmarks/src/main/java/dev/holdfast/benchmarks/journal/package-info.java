/** The persistence plugin beside pekko-persistence-jdbc, and the room that it takes. */
@NullMarked
package dev.holdfast.benchmarks.journal;

import org.jspecify.annotations.NullMarked;
