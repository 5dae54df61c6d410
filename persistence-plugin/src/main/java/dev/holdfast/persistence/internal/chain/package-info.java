/** Whether events and snapshots join up. */
@NullMarked
package dev.holdfast.persistence.internal.chain;

import org.jspecify.annotations.NullMarked;
