/** Receipts: what was damaged, how, and what came of it. */
@NullMarked
package dev.holdfast.guard.receipt;

import org.jspecify.annotations.NullMarked;
