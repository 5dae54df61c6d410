/**
 * Runs an agent's code for one turn against what is recorded. Knows nothing of actors or storage.
 */
@NullMarked
package dev.holdfast.session.internal.turn;

import org.jspecify.annotations.NullMarked;
