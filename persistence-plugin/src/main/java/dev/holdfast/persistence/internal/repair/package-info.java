/** Puts back what can be proved, and leaves the rest quarantined. */
@NullMarked
package dev.holdfast.persistence.internal.repair;

import org.jspecify.annotations.NullMarked;
