/** Snapshots of a session between two turns, and loading from them. */
@NullMarked
package dev.holdfast.session.internal.snapshot;

import org.jspecify.annotations.NullMarked;
