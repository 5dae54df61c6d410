/** Base and delta snapshots: saving, falling back, and deleting without breaking recovery. */
@NullMarked
package dev.holdfast.persistence.internal.snapshot;

import org.jspecify.annotations.NullMarked;
