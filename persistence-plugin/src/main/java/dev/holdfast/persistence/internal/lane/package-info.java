/** Group commit: the way of writes and head reads to the database. */
@NullMarked
package dev.holdfast.persistence.internal.lane;

import org.jspecify.annotations.NullMarked;
