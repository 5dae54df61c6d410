/** How soon a cluster finishes the turns of a node that was killed. */
@NullMarked
package dev.holdfast.benchmarks.failover;

import org.jspecify.annotations.NullMarked;
