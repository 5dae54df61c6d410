package dev.holdfast.session.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.internal.chat.Arguments;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.mcp.Connection;
import dev.holdfast.session.internal.mcp.HttpConnection;
import dev.holdfast.session.internal.mcp.StdioConnection;
import dev.holdfast.session.internal.turn.Attempt;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One MCP server, shared by all sessions. It is started or contacted when it is first needed, and
 * again after a loss. Give it to an adapter's {@code McpTools}, or call it inside an effect.
 */
public final class McpServer implements AutoCloseable {
  /** Where in a call's {@code _meta} its idempotency key travels. */
  public static final String KEY = "dev.holdfast/idempotency-key";

  private static final int MAX_PAGES = 1_000;

  /** {@code inputSchema} is a JSON schema. */
  public record Tool(String name, String description, JsonNode inputSchema) {}

  /** An image, in base64. */
  public record Image(String mimeType, String data) {}

  /** What a tool gave. Media other than images are named in its text. */
  public record Result(String text, List<Image> images, boolean isError) {}

  private final String name;
  private final Supplier<Connection> connections;
  private final ReentrantLock connecting = new ReentrantLock();
  private volatile @Nullable Connection current;
  private volatile @Nullable List<Tool> tools;
  private volatile boolean closed;

  private McpServer(String name, Supplier<Connection> connections) {
    this.name = name;
    this.connections = connections;
  }

  /**
   * A program that speaks on its standard input and output. It gets this process's environment and
   * {@code env}, but no {@code HOLDFAST_} variable.
   */
  public static McpServer stdio(String name, List<String> command, Map<String, String> env) {
    if (command.isEmpty()) {
      throw new IllegalArgumentException("MCP server " + name + " needs a command");
    }
    return new McpServer(name, () -> new StdioConnection(name, command, env));
  }

  /** A server that speaks streamable HTTP. */
  public static McpServer http(String name, URI url, Map<String, String> headers) {
    if (!String.valueOf(url.getScheme()).matches("https?")) {
      throw new IllegalArgumentException("MCP server " + name + " needs an http or https url");
    }
    HttpClient client =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(Duration.ofSeconds(15))
            .build();
    return new McpServer(name, () -> new HttpConnection(name, client, url, headers));
  }

  public String name() {
    return name;
  }

  /** Its tools, as it first listed them. */
  public List<Tool> tools() {
    List<Tool> known = tools;
    if (known == null) {
      known = list();
      tools = known;
    }
    return known;
  }

  /**
   * Calls a tool, with the key of the current effect if there is one. An interrupt cancels the
   * call.
   *
   * @throws NotPerformedException if the server did not run it
   * @throws dev.holdfast.session.OutcomeUnknownException if it may have
   */
  public Result call(String tool, String arguments) {
    JsonNode given = arguments.isBlank() ? Elements.object() : Arguments.readable(arguments);
    if (!given.isObject()) {
      throw new NotPerformedException("The arguments are not a JSON object");
    }
    ObjectNode parameters = Elements.object().put("name", tool).set("arguments", given);
    Attempt.current()
        .flatMap(Attempt::key)
        .ifPresent(key -> parameters.putObject("_meta").put(KEY, key));
    return result(request("tools/call", parameters, null));
  }

  private List<Tool> list() {
    List<Tool> all = new ArrayList<>();
    ObjectNode from = Elements.object();
    for (int pages = 0; pages < MAX_PAGES; pages++) {
      JsonNode page = request("tools/list", from, Connection.START_TIME);
      page.path("tools")
          .forEach(tool ->
              all.add(
                  new Tool(
                      tool.path("name").asText(),
                      tool.path("description").asText(""),
                      tool.path("inputSchema"))));
      if (page.path("nextCursor").asText("").isEmpty()) {
        return List.copyOf(all);
      }
      from = Elements.object().set("cursor", page.path("nextCursor"));
    }
    throw new IllegalStateException(
        "MCP server " + name + " lists more than " + MAX_PAGES + " pages of tools");
  }

  private JsonNode request(String method, ObjectNode parameters, @Nullable Duration limit) {
    Connection connection = connected();
    try {
      return connection.request(method, parameters, limit);
    } catch (NotPerformedException e) {
      // Its session had expired, and the server says so before it does anything.
      if (connection.isOver() && !closed) {
        return connected().request(method, parameters, limit);
      }
      throw e;
    }
  }

  private Connection connected() {
    try {
      connecting.lockInterruptibly();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new NotPerformedException("MCP server " + name + " was still starting", e);
    }
    try {
      Connection connection = current;
      return connection != null && !connection.isOver() ? connection : connect();
    } finally {
      connecting.unlock();
    }
  }

  private Connection connect() {
    Connection connection = null;
    try {
      connection = connections.get();
      current = connection;
      if (closed) {
        throw new IllegalStateException("it has been closed");
      }
      connection.initialize();
      return connection;
    } catch (RuntimeException e) {
      if (connection != null) {
        connection.close();
      }
      throw new NotPerformedException(
          "MCP server " + name + " cannot be reached: " + e.getMessage(),
          e,
          e instanceof NotPerformedException refused ? refused.retryAfter().orElse(null) : null);
    }
  }

  private static Result result(JsonNode answer) {
    List<String> texts = new ArrayList<>();
    List<Image> images = new ArrayList<>();
    for (JsonNode part : answer.path("content")) {
      if (part.path("type").asText().equals("image")) {
        images.add(new Image(part.path("mimeType").asText(), part.path("data").asText()));
      } else if (part.has("text")) {
        texts.add(part.path("text").asText());
      } else {
        // Base64 is of no use to a model.
        part.findParents("mimeType")
            .forEach(media -> ((ObjectNode) media).remove(List.of("data", "blob")));
        texts.add(part.toString());
      }
    }
    String text =
        texts.isEmpty() && answer.hasNonNull("structuredContent")
            ? answer.path("structuredContent").toString()
            : String.join("\n", texts);
    return new Result(
        text.isBlank() ? images.isEmpty() ? "(no output)" : "The result is an image." : text,
        List.copyOf(images),
        answer.path("isError").asBoolean());
  }

  /** Calls that are still under way fall in doubt, so close Holdfast first. */
  @Override
  public void close() {
    closed = true;
    Optional.ofNullable(current).ifPresent(Connection::close);
  }
}
