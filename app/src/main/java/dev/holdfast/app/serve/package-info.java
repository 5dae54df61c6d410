/** The node that {@code holdfast serve} runs. */
@NullMarked
package dev.holdfast.app.serve;

import org.jspecify.annotations.NullMarked;
