/** Stored sessions, read and replayed without an actor system or any agent's code. */
@NullMarked
package dev.holdfast.session.archive;

import org.jspecify.annotations.NullMarked;
