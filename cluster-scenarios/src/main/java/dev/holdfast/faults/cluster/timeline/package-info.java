/** Draws a history as one HTML page. */
@NullMarked
package dev.holdfast.faults.cluster.timeline;

import org.jspecify.annotations.NullMarked;
