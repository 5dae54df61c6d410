/** The actor that drives repair and scrubbing, one per cluster. */
@NullMarked
package dev.holdfast.persistence.internal.supervisor;

import org.jspecify.annotations.NullMarked;
