/** A store's encryption keys, and the encryption of a store that had none. */
@NullMarked
package dev.holdfast.persistence.internal.keys;

import org.jspecify.annotations.NullMarked;
