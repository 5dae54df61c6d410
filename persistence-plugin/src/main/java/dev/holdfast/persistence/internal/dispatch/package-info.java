/** The dispatcher of the journal and the sessions, whose work a waiting thread can do itself. */
@NullMarked
package dev.holdfast.persistence.internal.dispatch;

import org.jspecify.annotations.NullMarked;
