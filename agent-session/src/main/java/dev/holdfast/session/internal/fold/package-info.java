/** From records to state: pure, and with no need of any agent's code. */
@NullMarked
package dev.holdfast.session.internal.fold;

import org.jspecify.annotations.NullMarked;
