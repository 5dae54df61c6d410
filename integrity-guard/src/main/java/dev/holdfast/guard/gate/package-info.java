/** Regions, and the gates that decide what a checksum's result means for each. */
@NullMarked
package dev.holdfast.guard.gate;

import org.jspecify.annotations.NullMarked;
