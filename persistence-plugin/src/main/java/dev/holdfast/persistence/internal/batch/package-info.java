/** Serving many small reads with one query. */
@NullMarked
package dev.holdfast.persistence.internal.batch;

import org.jspecify.annotations.NullMarked;
