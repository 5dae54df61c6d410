package dev.holdfast.session.langchain4j;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Failure;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.ToolCall;
import dev.holdfast.session.internal.chat.ToolRun;
import dev.holdfast.session.internal.json.Mappers;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.ChatMessageSerializer;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.exception.ToolArgumentsException;
import dev.langchain4j.exception.ToolErrorVisibleToLlm;
import dev.langchain4j.exception.ToolErrorVisibleToLlmException;
import dev.langchain4j.exception.ToolExecutionException;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Runs a service's tool under its policy. {@code schema} is that of its parameters. */
record DurableExecutor(
    ChatOptions options, ServiceMemories memories, JsonNode schema, ToolExecutor executor)
    implements ToolExecutor {
  /**
   * In a recorded result: the invocation's parameters that the tool set, which a replay must set
   * too.
   */
  private static final String PARAMETERS = "parameters";

  @Override
  public String execute(ToolExecutionRequest request, Object memoryId) {
    return executeWithContext(request, InvocationContext.builder().chatMemoryId(memoryId).build())
        .resultText();
  }

  @Override
  public ToolExecutionResult executeWithContext(
      ToolExecutionRequest request, InvocationContext context) {
    ToolCall call = ChatMessages.call(request);
    InvocationParameters parameters =
        requireNonNullElse(context.invocationParameters(), new InvocationParameters());
    ToolRun.Outcome outcome =
        new ToolRun(Calls.current(), options.policy(call.name()), call)
            .run(
                schema,
                memories.of(context),
                element -> note(call, element),
                () -> run(call, context, parameters.asMap()));
    JsonNode element = outcome.element();
    if (element instanceof ObjectNode object && object.has(PARAMETERS)) {
      Mappers.OWN
          .convertValue(object.remove(PARAMETERS), new TypeReference<Map<String, Object>>() {})
          .forEach(parameters::put);
    }
    ToolExecutionResultMessage result = ChatMessages.result(call, element);
    Failure failure = outcome.failure();
    if (failure != null) {
      // Thrown, so that the service's own error handlers decide what the model is told.
      throw outcome.hadBadArguments()
          ? new ToolArgumentsException(result.text())
          : failure.type().equals(ToolErrorVisibleToLlmException.class.getName())
              ? ToolErrorVisibleToLlm.from(result.text())
              : new ToolExecutionException(result.text());
    }
    return ToolExecutionResult.builder()
        .resultContents(result.contents())
        .isError(Boolean.TRUE.equals(result.isError()))
        .attributes(result.attributes())
        .result(value(result))
        .build();
  }

  /**
   * The tool gets a copy of the parameters, since one that outlives its timeout must not find the
   * next call's key.
   */
  private JsonNode run(ToolCall call, InvocationContext context, Map<String, Object> given)
      throws Exception {
    InvocationParameters own = InvocationParameters.from(new HashMap<>(given));
    JsonNode element =
        Tools.execute(executor, call, context.toBuilder().invocationParameters(own).build());
    Map<String, Object> changed = new TreeMap<>(own.asMap());
    changed
        .entrySet()
        .removeIf(entry ->
            entry.getKey().equals(Tools.KEY) || entry.getValue().equals(given.get(entry.getKey())));
    return changed.isEmpty()
        ? element
        : ((ObjectNode)
                Elements.parse(
                    ChatMessageSerializer.messageToJson(ChatMessages.result(call, element))))
            .set(PARAMETERS, Mappers.OWN.valueToTree(changed));
  }

  /** Not the result itself, which the library's guardrails may be yet to change. */
  private static JsonNode note(ToolCall call, JsonNode element) {
    return element.path("isError").asBoolean()
        ? Elements.error(call, "This call failed.")
        : Elements.text(
            "This call was made, so do not repeat it. The turn ended before its result was passed on.");
  }

  /**
   * What a tool's method returned, as far as its text tells. A service returns that of an immediate
   * tool.
   */
  private @Nullable Object value(ToolExecutionResultMessage result) {
    if (!result.hasSingleText()
        || Boolean.TRUE.equals(result.isError())
        || !(executor instanceof DefaultToolExecutor method)
        || method.originalMethod().getReturnType() == void.class) {
      return null;
    }
    Type type = method.originalMethod().getGenericReturnType();
    try {
      return type == String.class
          ? result.text()
          : dev.langchain4j.internal.Json.fromJson(result.text(), type);
    } catch (RuntimeException notItsOwnText) {
      return null;
    }
  }
}
