/** A node as a process of its own, and the pipes through which a run drives it. */
@NullMarked
package dev.holdfast.faults.cluster.node;

import org.jspecify.annotations.NullMarked;
