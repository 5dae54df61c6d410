/**
 * Each feature through each interface, at two sizes, to show where cost grows faster than the job.
 */
@NullMarked
package dev.holdfast.benchmarks.breadth;

import org.jspecify.annotations.NullMarked;
