/** Durable agent sessions. Start at {@link dev.holdfast.session.Holdfast}. */
@NullMarked
package dev.holdfast.session;

import org.jspecify.annotations.NullMarked;
