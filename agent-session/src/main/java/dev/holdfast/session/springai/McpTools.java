package dev.holdfast.session.springai;

import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.mcp.McpServer;
import java.io.IOError;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.ai.tool.definition.DefaultToolDefinition;
import org.springframework.ai.tool.definition.ToolDefinition;

/** An MCP server's tools, for a chat client. A lost answer is in doubt. */
public final class McpTools implements ToolCallbackProvider {
  private final McpServer server;

  public McpTools(McpServer server) {
    this.server = server;
  }

  @Override
  public ToolCallback[] getToolCallbacks() {
    try {
      return server.tools().stream()
          .map(tool -> new Callback(server, tool))
          .toArray(ToolCallback[]::new);
    } catch (NotPerformedException | OutcomeUnknownException e) {
      // Spring AI asks outside any step. An Error has the turn tried again later, where an
      // exception would fail it.
      throw new IOError(e);
    }
  }

  private record Callback(McpServer server, McpServer.Tool tool) implements ToolCallback {
    @Override
    public ToolDefinition getToolDefinition() {
      return new DefaultToolDefinition(
          tool.name(),
          tool.description().isBlank() ? tool.name() : tool.description(),
          tool.inputSchema().toString());
    }

    @Override
    public String call(String arguments) {
      McpServer.Result result = server.call(tool.name(), arguments);
      return (result.isError() ? "The tool reports an error: " : "")
          + result.text()
          + (result.images().isEmpty() ? "" : "\n(Its images cannot be shown here.)");
    }

    @Override
    public String call(String arguments, @Nullable ToolContext context) {
      return call(arguments);
    }
  }
}
