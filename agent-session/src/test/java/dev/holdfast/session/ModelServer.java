package dev.holdfast.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A loopback server that speaks OpenAI's and Anthropic's protocols, refuses what they refuse, and
 * answers from a script.
 */
final class ModelServer implements AutoCloseable {
  static final ObjectMapper JSON = new ObjectMapper();

  /** How an answer ends. */
  enum End {
    WHOLE,
    LENGTH,
    CLOSED,
    OVERLOADED
  }

  /** A tool call. */
  record Wanted(String name, String arguments) {}

  /** With {@code signed}, it has reasoning and signatures, which must come back. */
  record Answer(String text, List<Wanted> calls, End end, boolean signed) {}

  private record Failure(int status, String retryAfter) {}

  final List<JsonNode> requests = new CopyOnWriteArrayList<>();
  final List<String> refusals = new CopyOnWriteArrayList<>();
  volatile int contextChars = Integer.MAX_VALUE;

  private final Queue<Object> script = new ConcurrentLinkedQueue<>();
  private final HttpServer server;
  private volatile boolean signs;

  ModelServer() {
    // Else each answer waits for a delayed acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    // Past this many, the server closes a connection that its client is about to use.
    System.setProperty("sun.net.httpserver.maxIdleConnections", "10000");
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", this::answer);
    server.start();
  }

  ModelServer says(String text) {
    return then(new Answer(text, List.of(), End.WHOLE, false));
  }

  /** To an OpenAI client, every call has the same id. */
  ModelServer calls(String tool, String... arguments) {
    return then(
        new Answer(
            "",
            Stream.of(arguments).map(each -> new Wanted(tool, each)).toList(),
            End.WHOLE,
            false));
  }

  ModelServer then(Answer answer) {
    signs |= answer.signed;
    script.add(answer);
    return this;
  }

  ModelServer fails(int status, String retryAfter) {
    script.add(new Failure(status, retryAfter));
    return this;
  }

  /** Forgets the requests, and the answers that nobody asked for. */
  void reset() {
    requests.clear();
    script.clear();
  }

  ChatModel model() {
    return LangChainModels.blocking(this, false);
  }

  StreamingChatModel streamingModel() {
    return LangChainModels.streaming(this, false);
  }

  /** The last request's messages, each as {@code role: content}. */
  List<String> lastPrompt() {
    List<String> lines = new ArrayList<>();
    JsonNode request = requests.getLast();
    if (request.hasNonNull("system")) {
      lines.add("system: " + words(request.path("system")));
    }
    for (JsonNode message : request.path("messages")) {
      String role = message.path("role").asText();
      List<String> calls =
          Stream.concat(
                  message.path("tool_calls").valueStream().map(call -> call.path("function")),
                  ProviderRules.blocks(message, "tool_use"))
              .map(call -> call.path("name").asText())
              .toList();
      List<JsonNode> results = ProviderRules.blocks(message, "tool_result").toList();
      results.forEach(result -> lines.add("tool: " + words(result.path("content"))));
      if (!calls.isEmpty() || results.isEmpty() || !words(message.path("content")).isEmpty()) {
        lines.add(role + ": " + (calls.isEmpty() ? words(message.path("content")) : calls));
      }
    }
    return lines;
  }

  String url() {
    return "http://localhost:" + server.getAddress().getPort();
  }

  private static String words(JsonNode content) {
    return !content.isArray()
        ? content.asText("")
        : content
            .valueStream()
            .map(part ->
                part.path("type").asText().startsWith("image")
                    ? "<image>"
                    : part.path("text").asText())
            .collect(Collectors.joining());
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      JsonNode request = JSON.readTree(exchange.getRequestBody());
      boolean anthropic = exchange.getRequestURI().getPath().endsWith("/messages");
      requests.add(request);
      Optional<String> refusal =
          anthropic
              ? ProviderRules.anthropic(request, contextChars, signs)
              : ProviderRules.openAi(request, contextChars, signs);
      refusal.ifPresent(refusals::add);
      switch (refusal.isPresent() ? new Failure(400, "") : script.poll()) {
        case Answer answer when request.path("stream").asBoolean() ->
            send(
                exchange,
                200,
                "text/event-stream",
                anthropic
                    ? ProviderAnswers.anthropicEvents(answer, requests.size())
                    : ProviderAnswers.openAiEvents(answer));
        case Answer answer ->
            send(
                exchange,
                200,
                "application/json",
                (anthropic
                        ? ProviderAnswers.anthropic(answer, requests.size())
                        : ProviderAnswers.openAi(answer))
                    .toString());
        case Failure failure -> fail(exchange, failure, refusal.orElse("Try later"));
        case null, default -> fail(exchange, new Failure(401, ""), "The script has ended");
      }
    }
  }

  private static void fail(HttpExchange exchange, Failure failure, String why) throws IOException {
    if (!failure.retryAfter.isEmpty()) {
      exchange.getResponseHeaders().set("Retry-After", failure.retryAfter);
    }
    ObjectNode body = JSON.createObjectNode().put("type", "error");
    body.putObject("error")
        .put("type", "invalid_request_error")
        .put("message", why)
        .putNull("code")
        .putNull("param");
    send(exchange, failure.status, "application/json", body.toString());
  }

  private static void send(HttpExchange exchange, int status, String type, String body)
      throws IOException {
    exchange.getResponseHeaders().set("Content-Type", type);
    exchange.sendResponseHeaders(status, 0);
    exchange.getResponseBody().write(body.getBytes(UTF_8));
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
