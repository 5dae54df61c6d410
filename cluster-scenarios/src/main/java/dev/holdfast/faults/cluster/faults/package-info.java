/** Signals, dropped packets and damaged rows. Each fault confirms that it happened. */
@NullMarked
package dev.holdfast.faults.cluster.faults;

import org.jspecify.annotations.NullMarked;
