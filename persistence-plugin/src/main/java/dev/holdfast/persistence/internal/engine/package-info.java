/** The open store of an actor system, with its threads. */
@NullMarked
package dev.holdfast.persistence.internal.engine;

import org.jspecify.annotations.NullMarked;
