/** Recorded conversations: reading their files, and playing them through sessions. */
@NullMarked
package dev.holdfast.app.transcript;

import org.jspecify.annotations.NullMarked;
