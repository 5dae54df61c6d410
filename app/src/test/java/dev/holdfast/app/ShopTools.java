package dev.holdfast.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.modelcontextprotocol.common.McpTransportContext;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.McpStatelessServerHandler;
import io.modelcontextprotocol.server.transport.StdioServerTransportProvider;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpStatelessServerTransport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import reactor.core.publisher.Mono;

/**
 * An MCP server made with the official SDK. It logs each call to {@code calls} in its folder, then
 * holds it for as long as a file {@code hold} is there.
 */
public final class ShopTools {
  private ShopTools() {}

  /** Serves on standard input and output, until the node that started it has gone. */
  public static void main(String[] arguments) {
    McpServer.SyncSpecification<?> server =
        McpServer.sync(new StdioServerTransportProvider(McpJsonDefaults.getMapper()))
            .serverInfo("shop", "1");
    for (String name : List.of("refund", "ship")) {
      server.toolCall(tool(name), (exchange, call) -> run(Path.of(arguments[0]), call));
    }
    server.build();
    ProcessHandle.current().parent().ifPresent(node -> node.onExit().join());
    Runtime.getRuntime().halt(0);
  }

  /** Serves at {@code /mcp}, to callers who send the header {@code X-Shop}. */
  static void serveOn(HttpServer http, Path folder) {
    McpServer.sync(
            new McpStatelessServerTransport() {
              @Override
              public void setMcpHandler(McpStatelessServerHandler handler) {
                http.createContext("/mcp", exchange -> answer(exchange, handler));
              }

              @Override
              public Mono<Void> closeGracefully() {
                return Mono.empty();
              }
            })
        .serverInfo("orders", "1")
        .toolCall(tool("find"), (context, call) -> run(folder, call))
        .build();
  }

  private static void answer(HttpExchange exchange, McpStatelessServerHandler handler)
      throws IOException {
    try (exchange) {
      if (!exchange.getRequestMethod().equals("POST")
          || !exchange.getRequestHeaders().containsKey("X-Shop")) {
        exchange.sendResponseHeaders(405, -1);
      } else if (McpSchema.deserializeJsonRpcMessage(
              McpJsonDefaults.getMapper(),
              new String(exchange.getRequestBody().readAllBytes(), UTF_8))
          instanceof McpSchema.JSONRPCRequest request) {
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        exchange.sendResponseHeaders(200, 0);
        exchange
            .getResponseBody()
            .write(
                McpJsonDefaults.getMapper()
                    .writeValueAsBytes(
                        handler.handleRequest(McpTransportContext.EMPTY, request).block()));
      } else {
        exchange.sendResponseHeaders(202, -1);
      }
    }
  }

  private static McpSchema.Tool tool(String name) {
    return McpSchema.Tool.builder(
            name,
            Map.of(
                "type",
                "object",
                "properties",
                Map.of("order", Map.of("type", "string")),
                "required",
                List.of("order")))
        .build();
  }

  private static McpSchema.CallToolResult run(Path folder, McpSchema.CallToolRequest call) {
    String done = call.name() + " " + call.arguments().get("order");
    Map<String, Object> logged =
        new HashMap<>(
            Map.of(
                "call",
                done,
                "pid",
                ProcessHandle.current().pid(),
                "sawToken",
                System.getenv("HOLDFAST_TOKEN") != null));
    logged.put("key", call.meta() == null ? null : call.meta().get("dev.holdfast/idempotency-key"));
    try {
      Files.writeString(
          folder.resolve("calls"),
          McpJsonDefaults.getMapper().writeValueAsString(logged) + "\n",
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    while (Files.exists(folder.resolve("hold"))) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
    }
    return McpSchema.CallToolResult.builder().addTextContent("did " + done).build();
  }
}
