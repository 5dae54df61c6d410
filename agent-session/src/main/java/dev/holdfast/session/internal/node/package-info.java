/** One actor system's part in hosting sessions, and the way in for its callers. */
@NullMarked
package dev.holdfast.session.internal.node;

import org.jspecify.annotations.NullMarked;
