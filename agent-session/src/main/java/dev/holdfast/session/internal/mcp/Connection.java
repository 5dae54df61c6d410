package dev.holdfast.session.internal.mcp;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.internal.chat.Arguments;
import dev.holdfast.session.internal.chat.Elements;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One session with an MCP server: matches its answers to requests, whatever carries them. */
public abstract class Connection {
  public static final Duration START_TIME = Duration.ofSeconds(60);

  static final Logger LOG = LoggerFactory.getLogger(Connection.class);

  private static final String VERSION = "2025-11-25";

  /**
   * The JSON-RPC errors that say that a request was not run. A gateway's own codes may follow the
   * work.
   */
  private static final Set<Integer> REFUSALS = Set.of(-32_700, -32_600, -32_601, -32_602);

  /**
   * Servers also answer "invalid parameters" when a tool has run, and its result does not fit its
   * schema.
   */
  private static final Pattern ABOUT_OUTPUT =
      Pattern.compile("(?i)output (validation|schema)|structured content|tools/call result");

  final String name;
  volatile @Nullable String version;

  private final String idPrefix = "holdfast-" + UUID.randomUUID() + "-";
  private final Pattern ownId = Pattern.compile("\"(" + idPrefix + "\\d+)\"");
  private final AtomicLong ids = new AtomicLong();
  private final Map<String, CompletableFuture<JsonNode>> pending = new ConcurrentHashMap<>();
  private volatile boolean over;

  Connection(String name) {
    this.name = name;
  }

  /**
   * Returns at once. The result completes when the message has left, and {@code answer} is failed
   * if none can come.
   */
  abstract CompletableFuture<?> send(ObjectNode message, CompletableFuture<JsonNode> answer);

  abstract void release();

  public final void initialize() {
    ObjectNode hello = Elements.object().put("protocolVersion", VERSION);
    hello.putObject("capabilities");
    hello.putObject("clientInfo").put("name", "holdfast").put("version", "1");
    version = request("initialize", hello, START_TIME).path("protocolVersion").asText(VERSION);
    tell(message("notifications/initialized", Elements.object()))
        .orTimeout(START_TIME.toSeconds(), TimeUnit.SECONDS)
        .join();
  }

  /** With no {@code limit}, only an interrupt ends the wait. */
  public final JsonNode request(String method, ObjectNode parameters, @Nullable Duration limit) {
    String id = idPrefix + ids.incrementAndGet();
    CompletableFuture<JsonNode> answer = new CompletableFuture<>();
    pending.put(id, answer);
    try {
      if (over) {
        throw new NotPerformedException("The session with MCP server " + name + " has ended");
      }
      var _ = send(message(method, parameters).put("id", id), answer);
      return answer.get(limit == null ? Long.MAX_VALUE : limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw (RuntimeException) requireNonNull(e.getCause());
    } catch (InterruptedException | TimeoutException e) {
      var _ =
          tell(
              message(
                  "notifications/cancelled",
                  Elements.object()
                      .put("requestId", id)
                      .put("reason", "Its caller stopped waiting")));
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw lost("its caller stopped waiting", e);
    } finally {
      pending.remove(id);
      answer.cancel(false);
    }
  }

  /** Whether new requests need a new connection. */
  public final boolean isOver() {
    return over;
  }

  public final void close() {
    ended("it was closed");
    release();
  }

  /** Calls that are under way may still be answered. */
  final void expired() {
    over = true;
  }

  final void ended(String why) {
    over = true;
    pending.values().forEach(answer -> answer.completeExceptionally(lost(why, null)));
  }

  /** What is not a message fails the call that it names, if any, and no other. */
  final void received(Text text) {
    JsonNode message = text.isWhole() ? Arguments.readable(text.content()) : Elements.text("");
    if (message.has("method")) {
      answerServer(message);
    } else if (message.has("result") || message.has("error")) {
      Optional.ofNullable(pending.get(message.path("id").asText()))
          .ifPresent(answer -> complete(answer, message));
    } else if (!text.content().isBlank()) {
      LOG.warn(
          "MCP server {} sent {}, which was skipped",
          name,
          text.isWhole() ? "a line that is no message" : "a message of over 16 MiB");
      ownId
          .matcher(text.content())
          .results()
          .map(id -> pending.get(id.group(1)))
          .filter(Objects::nonNull)
          .findFirst()
          .ifPresent(answer -> unreadable(answer, text));
    }
  }

  final OutcomeUnknownException lost(String why, @Nullable Throwable cause) {
    return new OutcomeUnknownException("MCP server " + name + " gave no result: " + why, cause);
  }

  private void unreadable(CompletableFuture<JsonNode> answer, Text text) {
    if (!text.isWhole() && text.content().matches("(?s)\\s*\\{[^{]*\"result\"\\s*:.*")) {
      ObjectNode result = Elements.object();
      result
          .putArray("content")
          .addObject()
          .put(
              "text",
              "The call ran, so do not repeat it. Its result is over 16 MiB, which is too large to read.");
      answer.complete(result);
    } else if (text.content().matches("(?s).*\"(result|error)\"\\s*:.*")) {
      // Without those it is a server's log of the request, and the answer is yet to come.
      answer.completeExceptionally(lost("its answer could not be read", null));
    }
  }

  private void complete(CompletableFuture<JsonNode> answer, JsonNode response) {
    JsonNode error = response.path("error");
    if (response.has("result") && !response.hasNonNull("error")) {
      answer.complete(response.path("result"));
    } else if (REFUSALS.contains(error.path("code").asInt())
        && !ABOUT_OUTPUT.matcher(error.path("message").asText()).find()) {
      answer.completeExceptionally(new NotPerformedException(error.path("message").asText()));
    } else {
      answer.completeExceptionally(
          lost(
              "error " + error.path("code").asInt(),
              new IOException(error.path("message").asText())));
    }
  }

  /** No capability was offered, so a ping is all that a server may ask for. */
  private void answerServer(JsonNode request) {
    if (request.hasNonNull("id")) {
      ObjectNode response = Elements.object().put("jsonrpc", "2.0").set("id", request.path("id"));
      if (request.path("method").asText().equals("ping")) {
        response.putObject("result");
      } else {
        response.putObject("error").put("code", -32_601).put("message", "Method not found");
      }
      var _ = tell(response);
    }
  }

  private CompletableFuture<?> tell(ObjectNode message) {
    return send(message, CompletableFuture.completedFuture(message));
  }

  private static ObjectNode message(String method, ObjectNode parameters) {
    return Elements.object().put("jsonrpc", "2.0").put("method", method).set("params", parameters);
  }
}
