/** Threads and futures, as all of Holdfast's modules use them. Not for applications. */
@NullMarked
package dev.holdfast.persistence.concurrent;

import org.jspecify.annotations.NullMarked;
