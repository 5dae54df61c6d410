/**
 * What keeps a side effect from being repeated: its key, its attempts, and what a fork inherits.
 */
@NullMarked
package dev.holdfast.session.internal.effect;

import org.jspecify.annotations.NullMarked;
