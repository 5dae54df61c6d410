/** Seals: the hash chain and checksum that every stored record carries. */
@NullMarked
package dev.holdfast.guard.seal;

import org.jspecify.annotations.NullMarked;
