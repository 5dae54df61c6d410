/** The messages between callers and sessions, and how they cross between nodes. */
@NullMarked
package dev.holdfast.session.internal.wire;

import org.jspecify.annotations.NullMarked;
