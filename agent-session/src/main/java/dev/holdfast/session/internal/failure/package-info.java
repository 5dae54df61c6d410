/** What an exception says about the call that threw it. */
@NullMarked
package dev.holdfast.session.internal.failure;

import org.jspecify.annotations.NullMarked;
