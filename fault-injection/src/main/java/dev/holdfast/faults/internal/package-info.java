/** What the test kit's parts share, and its users must not call. */
@NullMarked
package dev.holdfast.faults.internal;

import org.jspecify.annotations.NullMarked;
