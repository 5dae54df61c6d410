/** Finds damage, confirms it on a consistent view, and puts it on the supervisor's work list. */
@NullMarked
package dev.holdfast.persistence.internal.audit;

import org.jspecify.annotations.NullMarked;
