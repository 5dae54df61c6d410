/** What all suites share: options, alternating rounds and the report. Each suite has a package. */
@NullMarked
package dev.holdfast.benchmarks;

import org.jspecify.annotations.NullMarked;
