/** Spans for OpenTelemetry. Needs {@code io.opentelemetry:opentelemetry-api}, which is optional. */
@NullMarked
package dev.holdfast.session.tracing;

import org.jspecify.annotations.NullMarked;
