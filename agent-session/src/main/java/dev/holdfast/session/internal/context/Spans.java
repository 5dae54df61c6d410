package dev.holdfast.session.internal.context;

import dev.holdfast.session.ModelUse;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Tracing;
import dev.holdfast.session.internal.record.Entry;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Names the spans of one turn, by OpenTelemetry's conventions for generative AI. They hold names
 * and numbers, and no values.
 */
public final class Spans {
  private static final String OPERATION = "gen_ai.operation.name";

  private static final Tracing.Span OFF =
      new Tracing.Span() {
        @Override
        public void rename(String name) {}

        @Override
        public void set(String attribute, Object value) {}

        @Override
        public void end(@Nullable String errorType) {}
      };

  private final @Nullable Tracing tracing;
  private final SessionId session;
  private final long turn;

  Spans(@Nullable Tracing tracing, SessionId session, long turn) {
    this.tracing = tracing;
    this.session = session;
    this.turn = turn;
  }

  Tracing.Span request() {
    return start("send", session.agent(), "", null);
  }

  /** A span cannot outlive its process, so each later run of a turn has one of its own. */
  public Tracing.Span run(boolean first) {
    Tracing.Span span = start(first ? "invoke_agent" : "resume_agent", session.agent(), "", null);
    if (first) {
      span.set(OPERATION, "invoke_agent");
    }
    return span;
  }

  public Tracing.Span attempt(String name, String position, boolean effect) {
    Tracing.Span span = start("step", name, position, null);
    if (effect) {
      tool(span, name);
    }
    return span;
  }

  Tracing.Span wait(Entry.Called wait, Instant since) {
    Tracing.Span span =
        start("wait", wait.kind().name().toLowerCase(Locale.ROOT), wait.position(), since);
    span.set("holdfast.call.name", wait.name());
    return span;
  }

  public void tool(Tracing.Span span, String name) {
    if (tracing != null) {
      span.rename("execute_tool " + name);
      span.set(OPERATION, "execute_tool");
      span.set("gen_ai.tool.name", name);
    }
  }

  /** What is not known is empty. */
  public void chat(Tracing.Span span, String provider, String model) {
    span.rename(("chat " + model).strip());
    span.set(OPERATION, "chat");
    if (!provider.isEmpty()) {
      span.set("gen_ai.provider.name", provider);
    }
    if (!model.isEmpty()) {
      span.set("gen_ai.request.model", model);
    }
  }

  public void used(Tracing.Span span, ModelUse use) {
    span.set("gen_ai.response.model", use.model());
    span.set("gen_ai.response.finish_reasons", List.of(use.finishReason()));
    span.set("gen_ai.usage.input_tokens", use.inputTokens());
    span.set("gen_ai.usage.output_tokens", use.outputTokens());
  }

  private Tracing.Span start(
      String verb, String subject, String position, @Nullable Instant since) {
    if (tracing == null) {
      return OFF;
    }
    Tracing.Span span = tracing.start(verb + " " + subject, since);
    span.set("gen_ai.agent.name", session.agent());
    span.set("gen_ai.conversation.id", session.toString());
    if (turn > 0) {
      span.set("holdfast.turn", turn);
    }
    if (!position.isEmpty()) {
      span.set("holdfast.call", position);
    }
    return span;
  }
}
