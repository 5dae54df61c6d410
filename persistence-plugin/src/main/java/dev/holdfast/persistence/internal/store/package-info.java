/** The Store, made of the other packages. */
@NullMarked
package dev.holdfast.persistence.internal.store;

import org.jspecify.annotations.NullMarked;
