/** Second copies of a store: the mirror, and backups. Only verified records are copied. */
@NullMarked
package dev.holdfast.persistence.internal.mirror;

import org.jspecify.annotations.NullMarked;
