/** Which of the processes that share a store are alive. */
@NullMarked
package dev.holdfast.persistence.internal.lease;

import org.jspecify.annotations.NullMarked;
