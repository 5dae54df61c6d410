/** Micrometer metrics. Needs {@code micrometer-core}, which is an optional dependency. */
@NullMarked
package dev.holdfast.session.metrics;

import org.jspecify.annotations.NullMarked;
