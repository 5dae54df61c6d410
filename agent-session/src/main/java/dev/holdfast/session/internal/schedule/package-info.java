/**
 * Schedules. Each is a session of a built-in agent, so it fires once for the same reasons that a
 * child starts once.
 */
@NullMarked
package dev.holdfast.session.internal.schedule;

import org.jspecify.annotations.NullMarked;
