package dev.holdfast.session.tracing;

import dev.holdfast.session.Tracing;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import io.opentelemetry.context.propagation.TextMapGetter;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Stores a trace as its W3C {@code traceparent} and {@code tracestate}. Baggage is not stored. */
public final class OpenTelemetryTracing implements Tracing {
  private static final TextMapGetter<Map<String, String>> STORED =
      new TextMapGetter<>() {
        @Override
        @SuppressWarnings("deprecation") // Releases before 1.69 require it.
        public Iterable<String> keys(Map<String, String> values) {
          return values.keySet();
        }

        @Override
        public @Nullable String get(@Nullable Map<String, String> values, String key) {
          return values == null ? null : values.get(key);
        }
      };

  private final Tracer tracer;

  public OpenTelemetryTracing(OpenTelemetry telemetry) {
    tracer = telemetry.getTracer("dev.holdfast");
  }

  @Override
  public void capture(Map<String, String> values) {
    W3CTraceContextPropagator.getInstance()
        .inject(Context.current(), values, (_, key, value) -> values.put(key, value));
  }

  @Override
  public <T> T restore(Map<String, String> values, Callable<T> work) throws Exception {
    return W3CTraceContextPropagator.getInstance()
        .extract(Context.root(), values, STORED)
        .wrap(work)
        .call();
  }

  @Override
  @SuppressWarnings("MustBeClosedChecker") // The span's end closes it.
  public Span start(String name, @Nullable Instant since) {
    SpanBuilder builder = tracer.spanBuilder(name);
    var span = (since == null ? builder : builder.setStartTimestamp(since)).startSpan();
    return new Open(span, span.makeCurrent());
  }

  private record Open(io.opentelemetry.api.trace.Span span, Scope scope) implements Span {
    @Override
    public void rename(String name) {
      span.updateName(name);
    }

    @Override
    public void set(String attribute, Object value) {
      switch (value) {
        case Long number -> span.setAttribute(attribute, number);
        case List<?> texts ->
            span.setAttribute(
                AttributeKey.stringArrayKey(attribute),
                texts.stream().map(String::valueOf).toList());
        default -> span.setAttribute(attribute, value.toString());
      }
    }

    @Override
    public void end(@Nullable String errorType) {
      if (errorType != null) {
        span.setAttribute("error.type", errorType).setStatus(StatusCode.ERROR);
      }
      scope.close();
      span.end();
    }
  }
}
