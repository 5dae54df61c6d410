/** How long the console's pages take as the store grows. */
@NullMarked
package dev.holdfast.benchmarks.console;

import org.jspecify.annotations.NullMarked;
