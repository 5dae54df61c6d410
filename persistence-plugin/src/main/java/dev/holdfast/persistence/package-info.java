/** A sealed, self-repairing journal, snapshot store and read journal for any persistent actor. */
@NullMarked
package dev.holdfast.persistence;

import org.jspecify.annotations.NullMarked;
