/** Encrypts a record's content, before it is sealed. */
@NullMarked
package dev.holdfast.persistence.internal.cipher;

import org.jspecify.annotations.NullMarked;
