package dev.holdfast.session.langchain4j;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.internal.chat.BadArgumentsException;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.ToolCall;
import dev.holdfast.session.internal.failure.Causes;
import dev.holdfast.session.internal.turn.Attempt;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.exception.ToolArgumentsException;
import dev.langchain4j.exception.ToolExecutionException;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;

/** Calls LangChain4j's tools from inside a step or an effect. */
final class Tools {
  static final String KEY = "holdfast.idempotency-key";

  private Tools() {}

  static JsonNode schema(ToolSpecification tool) {
    return Elements.parse(tool.toJson()).path("parameters");
  }

  /** Gives the result as one of {@link Elements}, or throws what the tool's own code threw. */
  static JsonNode execute(ToolExecutor executor, ToolCall call, InvocationContext context)
      throws Exception {
    Optional<String> key = Attempt.current().flatMap(Attempt::key);
    // A copy, since a tool that outlives its timeout must not find the next call's key.
    InvocationParameters parameters =
        InvocationParameters.from(new HashMap<>(context.invocationParameters().asMap()));
    key.ifPresent(value -> parameters.put(KEY, value));
    ToolExecutionResult result;
    try {
      result =
          executor.executeWithContext(
              ToolExecutionRequest.builder()
                  .id(call.id())
                  .name(call.name())
                  .arguments(call.arguments())
                  .build(),
              context.toBuilder().invocationParameters(parameters).build());
    } catch (ToolArgumentsException e) {
      throw new BadArgumentsException(Causes.message(requireNonNullElse(e.getCause(), e)), e);
    } catch (ToolExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof Exception cause ? cause : e;
    }
    parameters
        .asMap()
        .forEach((name, value) -> {
          if (!name.equals(KEY)) {
            context.invocationParameters().put(name, value);
          }
        });
    if (result.isError() && executor instanceof DefaultToolExecutor && key.isPresent()) {
      throw new OutcomeUnknownException(
          "Its executor hid an exception. Build it with propagateToolExecutionExceptions(true). It said: "
              + result.resultText(),
          null);
    }
    List<Content> contents = result.resultContents();
    return ChatMessages.element(
        ToolExecutionResultMessage.builder()
            .id(call.id())
            .toolName(call.name())
            .contents(contents.isEmpty() ? List.of(TextContent.from("")) : contents)
            .isError(result.isError())
            .attributes(result.attributes())
            .build());
  }
}
