/** Many waiting sessions, and one long conversation. */
@NullMarked
package dev.holdfast.benchmarks.sessions;

import org.jspecify.annotations.NullMarked;
