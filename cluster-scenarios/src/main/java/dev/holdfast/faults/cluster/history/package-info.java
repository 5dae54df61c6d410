/** What a run observed. Nothing here judges it. */
@NullMarked
package dev.holdfast.faults.cluster.history;

import org.jspecify.annotations.NullMarked;
