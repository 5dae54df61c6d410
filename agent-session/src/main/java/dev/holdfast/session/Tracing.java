package dev.holdfast.session;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Makes spans, and carries the current trace as a context. {@code OpenTelemetryTracing} is one. */
public interface Tracing extends ContextCarrier {
  /** The current span of its thread, until it ends. */
  interface Span {
    void rename(String name);

    /** A value is a text, a long or a list of texts. */
    void set(String attribute, Object value);

    /** {@code errorType} is null if all went well. */
    void end(@Nullable String errorType);
  }

  /** Starts a child of the current span, now or at {@code since}. */
  Span start(String name, @Nullable Instant since);
}
