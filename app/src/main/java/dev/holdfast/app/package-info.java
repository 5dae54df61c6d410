/** The {@code holdfast} command. */
@NullMarked
package dev.holdfast.app;

import org.jspecify.annotations.NullMarked;
