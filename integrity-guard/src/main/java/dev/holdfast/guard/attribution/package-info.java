/** Finds the bits that changed in a damaged record, from its CRC alone. */
@NullMarked
package dev.holdfast.guard.attribution;

import org.jspecify.annotations.NullMarked;
