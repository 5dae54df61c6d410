package dev.holdfast.app.serve;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.spec.McpError;
import io.modelcontextprotocol.spec.McpSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * An MCP server's tools, as it lists them when the node starts. LangChain4j's own MCP client
 * reports a timeout to the model as a result, and the model would call again; here a lost answer is
 * in doubt.
 */
final class McpTools implements ToolProvider, ToolExecutor, AutoCloseable {
  /** Where in a call's {@code _meta} its idempotency key travels. */
  static final String KEY = "dev.holdfast/idempotency-key";

  /**
   * The JSON-RPC errors that say that a request was not run. A gateway's own codes may follow the
   * work.
   */
  private static final Set<Integer> REFUSALS =
      Set.of(
          McpSchema.ErrorCodes.PARSE_ERROR,
          McpSchema.ErrorCodes.INVALID_REQUEST,
          McpSchema.ErrorCodes.METHOD_NOT_FOUND,
          McpSchema.ErrorCodes.INVALID_PARAMS);

  private final McpConnection connection;
  private final List<ToolSpecification> tools = new ArrayList<>();

  McpTools(McpConnection connection) {
    this.connection = connection;
    try {
      for (McpSchema.Tool tool : connection.client().listTools().tools()) {
        ObjectNode json =
            Views.JSON
                .createObjectNode()
                .put("name", tool.name())
                .put("description", Objects.requireNonNullElse(tool.description(), ""));
        tools.add(
            ToolSpecification.fromJson(
                json.set("parameters", Views.JSON.valueToTree(tool.inputSchema())).toString()));
      }
    } catch (RuntimeException e) {
      connection.close();
      throw new IllegalArgumentException(
          "MCP server "
              + connection.name()
              + " did not list its tools: "
              + McpError.findRootCause(e).getMessage(),
          e);
    }
  }

  List<String> names() {
    return tools.stream().map(ToolSpecification::name).toList();
  }

  @Override
  public ToolProviderResult provideTools(ToolProviderRequest request) {
    ToolProviderResult.Builder result = ToolProviderResult.builder();
    tools.forEach(tool -> result.add(tool, this));
    return result.build();
  }

  @Override
  public String execute(ToolExecutionRequest call, Object memoryId) {
    return call(call, Map.of()).resultText();
  }

  @Override
  public ToolExecutionResult executeWithContext(
      ToolExecutionRequest call, InvocationContext context) {
    return call(
        call, key(context).<Map<String, Object>>map(key -> Map.of(KEY, key)).orElse(Map.of()));
  }

  private static Optional<String> key(InvocationContext context) {
    try {
      return Optional.of(DurableChat.idempotencyKey(context.invocationParameters()));
    } catch (IllegalStateException notAnEffect) {
      return Optional.empty();
    }
  }

  private ToolExecutionResult call(ToolExecutionRequest call, Map<String, Object> meta) {
    McpSchema.CallToolRequest request =
        new McpSchema.CallToolRequest(call.name(), arguments(call), meta);
    McpSyncClient client = connected();
    try {
      McpSchema.CallToolResult result = client.callTool(request);
      String text =
          result.content().isEmpty() && result.structuredContent() != null
              ? Views.line(result.structuredContent())
              : result.content().stream()
                  .map(part ->
                      part instanceof McpSchema.TextContent words ? words.text() : Views.line(part))
                  .collect(Collectors.joining("\n"));
      return answer(text, Boolean.TRUE.equals(result.isError()));
    } catch (McpError error) {
      throw REFUSALS.contains(error.getJsonRpcError().code())
          ? new NotPerformedException(String.valueOf(error.getMessage()), error)
          : unknown(error);
    } catch (RuntimeException e) {
      // An interrupt is this one call's timeout, and says nothing of the others on the connection.
      if (!(McpError.findRootCause(e) instanceof InterruptedException)) {
        connection.drop(client);
      }
      throw unknown(e);
    }
  }

  private McpSyncClient connected() {
    try {
      return connection.client();
    } catch (RuntimeException e) {
      throw new NotPerformedException("MCP server " + connection.name() + " cannot be reached", e);
    }
  }

  /**
   * Even a refused connection: the SDK opens one to resume the answer to a call that did arrive.
   */
  private OutcomeUnknownException unknown(RuntimeException cause) {
    return new OutcomeUnknownException(
        "MCP server " + connection.name() + " gave no result", cause);
  }

  private static ToolExecutionResult answer(String text, boolean isError) {
    return ToolExecutionResult.builder()
        .resultText(text.isBlank() ? "(no output)" : text)
        .isError(isError)
        .build();
  }

  private static Map<String, Object> arguments(ToolExecutionRequest call) {
    try {
      return call.arguments().isBlank()
          ? Map.of()
          : Views.JSON
              .readerForMapOf(Object.class)
              .with(
                  com.fasterxml.jackson.databind.DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
              .readValue(call.arguments());
    } catch (JsonProcessingException e) {
      throw new NotPerformedException(
          "The arguments are not a JSON object: " + e.getOriginalMessage(), e);
    }
  }

  @Override
  public void close() {
    connection.close();
  }
}
