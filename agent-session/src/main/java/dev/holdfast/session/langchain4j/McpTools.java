package dev.holdfast.session.langchain4j;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.mcp.McpServer;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.model.chat.request.json.JsonRawSchema;
import dev.langchain4j.model.chat.request.json.JsonSchemaElement;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An MCP server's tools, for {@code toolProvider}. LangChain4j's own MCP client reports a timeout
 * as a result, and the model would call again; here a lost answer is in doubt.
 */
public final class McpTools implements ToolProvider {
  private final McpServer server;
  private volatile @Nullable ToolProviderResult provided;

  public McpTools(McpServer server) {
    this.server = server;
  }

  @Override
  public ToolProviderResult provideTools(ToolProviderRequest request) {
    ToolProviderResult tools = provided;
    if (tools == null) {
      ToolProviderResult.Builder builder = ToolProviderResult.builder();
      server.tools().forEach(tool -> builder.add(specification(tool), new Executor(server)));
      tools = builder.build();
      provided = tools;
    }
    return tools;
  }

  /** LangChain4j takes only an object of its own at the top, and any schema below that. */
  private static ToolSpecification specification(McpServer.Tool tool) {
    JsonNode schema = tool.inputSchema();
    JsonObjectSchema.Builder parameters =
        JsonObjectSchema.builder()
            .required(schema.path("required").valueStream().map(JsonNode::asText).toList());
    schema
        .path("properties")
        .forEachEntry((name, property) -> parameters.addProperty(name, raw(property)));
    Map<String, JsonSchemaElement> definitions = new LinkedHashMap<>();
    Stream.of("$defs", "definitions")
        .forEach(field ->
            schema
                .path(field)
                .forEachEntry((name, definition) -> definitions.put(name, raw(definition))));
    if (schema.has("additionalProperties")) {
      parameters.additionalProperties(schema.path("additionalProperties").asBoolean(true));
    }
    return ToolSpecification.builder()
        .name(tool.name())
        .description(tool.description())
        .parameters(parameters.definitions(definitions).build())
        .build();
  }

  private static JsonSchemaElement raw(JsonNode schema) {
    return JsonRawSchema.from(
        schema.isObject() ? schema.toString().replace("\"#/definitions/", "\"#/$defs/") : "{}");
  }

  private record Executor(McpServer server) implements ToolExecutor {
    @Override
    public String execute(ToolExecutionRequest call, Object memoryId) {
      return server.call(call.name(), call.arguments()).text();
    }

    @Override
    public ToolExecutionResult executeWithContext(
        ToolExecutionRequest call, InvocationContext context) {
      McpServer.Result result = server.call(call.name(), call.arguments());
      List<Content> contents = new ArrayList<>(List.of(TextContent.from(result.text())));
      result
          .images()
          .forEach(image -> contents.add(ImageContent.from(image.data(), image.mimeType())));
      return ToolExecutionResult.builder()
          .resultContents(contents)
          .isError(result.isError())
          .build();
    }
  }
}
