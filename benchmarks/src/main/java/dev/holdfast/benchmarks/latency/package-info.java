/** How long single operations take, and what an idle session costs. */
@NullMarked
package dev.holdfast.benchmarks.latency;

import org.jspecify.annotations.NullMarked;
