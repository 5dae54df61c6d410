/** Places under limits: what a process holds of each, and which call gets the next. */
@NullMarked
package dev.holdfast.session.internal.limit;

import org.jspecify.annotations.NullMarked;
