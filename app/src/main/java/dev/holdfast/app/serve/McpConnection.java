package dev.holdfast.app.serve;

import com.typesafe.config.Config;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.concurrent.Threads;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.client.transport.ServerParameters;
import io.modelcontextprotocol.client.transport.StdioClientTransport;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.spec.McpClientTransport;
import io.modelcontextprotocol.spec.McpSchema;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The connection to one MCP server, made again when it is next needed after a loss. */
final class McpConnection implements AutoCloseable {
  private static final Duration START_TIME = Duration.ofSeconds(60);

  /** A tool's policy sets its time limit. */
  private static final Duration CALL_TIME = Duration.ofDays(1);

  private final String name;
  private final Config settings;
  private @Nullable McpSyncClient current;
  private boolean closed;

  McpConnection(String name, Config settings) {
    if (settings.hasPath("command") == settings.hasPath("url")
        || (settings.hasPath("command") && settings.getStringList("command").isEmpty())) {
      throw new IllegalArgumentException(
          "holdfast.chat.mcp." + name + " needs either a command or a url");
    }
    this.name = name;
    this.settings = settings;
  }

  String name() {
    return name;
  }

  synchronized McpSyncClient client() {
    if (closed) {
      throw new IllegalStateException("The node is stopping");
    }
    if (current == null) {
      current = connect();
    }
    return current;
  }

  /** Fails the client's calls in flight. */
  void drop(McpSyncClient client) {
    synchronized (this) {
      if (!client.equals(current)) {
        return;
      }
      current = null;
    }
    client.closeGracefully();
  }

  private McpSyncClient connect() {
    McpClientTransport transport =
        settings.hasPath("url") ? http() : new Child(settings.getStringList("command"));
    McpSyncClient client =
        McpClient.sync(transport)
            .initializationTimeout(START_TIME)
            .requestTimeout(CALL_TIME)
            .build();
    // The SDK would go on waiting for a process that has died, or that never started.
    CompletableFuture<String> gone =
        transport instanceof Child child ? child.gone : new CompletableFuture<>();
    try {
      Object first =
          Futures.join(
              CompletableFuture.anyOf(
                  gone, CompletableFuture.supplyAsync(client::initialize, this::inBackground)));
      if (first instanceof String why) {
        throw new IllegalStateException(why);
      }
    } catch (RuntimeException e) {
      client.close();
      throw e;
    }
    var _ = gone.thenRunAsync(() -> drop(client), this::inBackground);
    return client;
  }

  private void inBackground(Runnable work) {
    Threads.named("mcp-" + name).newThread(work).start();
  }

  private McpClientTransport http() {
    URI url = URI.create(settings.getString("url"));
    Map<String, String> headers = strings("headers");
    return HttpClientStreamableHttpTransport.builder(url.resolve("/").toString())
        .endpoint(url.getRawPath() + (url.getRawQuery() == null ? "" : "?" + url.getRawQuery()))
        .addHttpRequestCustomizer(
            (request, method, endpoint, body, context) -> headers.forEach(request::header))
        .build();
  }

  private Map<String, String> strings(String path) {
    Map<String, String> values = new HashMap<>();
    if (settings.hasPath(path)) {
      settings
          .getObject(path)
          .unwrapped()
          .forEach((key, value) -> values.put(key, String.valueOf(value)));
    }
    return values;
  }

  @Override
  public void close() {
    McpSyncClient last;
    synchronized (this) {
      closed = true;
      last = current;
    }
    if (last != null) {
      drop(last);
    }
  }

  private final class Child extends StdioClientTransport {
    /** Completes, with the reason, when there is no process. */
    final CompletableFuture<String> gone = new CompletableFuture<>();

    Child(List<String> command) {
      super(
          ServerParameters.builder(command.get(0))
              .args(command.subList(1, command.size()))
              .env(strings("env"))
              .build(),
          McpJsonDefaults.getMapper());
    }

    @Override
    public Mono<Void> connect(
        Function<Mono<McpSchema.JSONRPCMessage>, Mono<McpSchema.JSONRPCMessage>> handler) {
      return super.connect(handler)
          .doOnError(failure -> gone.complete(String.valueOf(failure.getCause())))
          .doOnSuccess(started ->
              inBackground(() -> {
                awaitForExit();
                gone.complete("its process ended. HOLDFAST_LOG=info shows what it wrote");
              }));
    }

    /** A tool that had the node's token could approve its own calls. */
    @Override
    protected ProcessBuilder getProcessBuilder() {
      ProcessBuilder builder = new ProcessBuilder();
      builder.environment().keySet().removeIf(variable -> variable.startsWith("HOLDFAST_"));
      return builder;
    }

    /** The SDK drops a message that is sent while another thread is sending. */
    @Override
    public synchronized Mono<Void> sendMessage(McpSchema.JSONRPCMessage message) {
      return super.sendMessage(message);
    }
  }
}
