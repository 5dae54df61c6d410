/** A support agent that refunds orders. */
@NullMarked
package dev.holdfast.example;

import org.jspecify.annotations.NullMarked;
