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
import dev.langchain4j.exception.ToolErrorVisibleToLlm;
import dev.langchain4j.exception.ToolExecutionException;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import java.util.List;
import java.util.Optional;

/** Calls LangChain4j's tools from inside a step or an effect. */
final class Tools {
  static final String KEY = "holdfast.idempotency-key";

  private Tools() {}

  static JsonNode schema(ToolSpecification tool) {
    return Elements.parse(tool.toJson()).path("parameters");
  }

  /**
   * Gives the result as one of {@link Elements}, or throws what the tool's own code threw. {@code
   * context} must be this call's alone.
   */
  static JsonNode execute(ToolExecutor executor, ToolCall call, InvocationContext context)
      throws Exception {
    Optional<String> key = Attempt.current().flatMap(Attempt::key);
    key.ifPresent(value -> context.invocationParameters().put(KEY, value));
    ToolExecutionResult result;
    try {
      result =
          executor.executeWithContext(
              ToolExecutionRequest.builder()
                  .id(call.id())
                  .name(call.name())
                  .arguments(call.arguments())
                  .build(),
              context);
    } catch (ToolArgumentsException e) {
      throw new BadArgumentsException(Causes.message(requireNonNullElse(e.getCause(), e)), e);
    } catch (ToolExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      if (e.getCause() instanceof ToolErrorVisibleToLlm visible) {
        // Only a message is recorded, so it has to be the one that the model may see.
        throw ToolErrorVisibleToLlm.from(visible.messageForLlm(), e.getCause());
      }
      throw e.getCause() instanceof Exception cause ? cause : e;
    }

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
