/** What travels with a request: the application's values and the trace. */
@NullMarked
package dev.holdfast.session.internal.context;

import org.jspecify.annotations.NullMarked;
