/** What a session decides and does, with no actor, thread or database of its own. */
@NullMarked
package dev.holdfast.session.internal.session;

import org.jspecify.annotations.NullMarked;
