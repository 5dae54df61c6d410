/** Values in live memory that are verified each time they are read. */
@NullMarked
package dev.holdfast.guard.memory;

import org.jspecify.annotations.NullMarked;
