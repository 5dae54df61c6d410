/** Verified queries, behind pekko-persistence-jdbc's read journal. */
@NullMarked
package dev.holdfast.persistence.internal.query;

import org.jspecify.annotations.NullMarked;
