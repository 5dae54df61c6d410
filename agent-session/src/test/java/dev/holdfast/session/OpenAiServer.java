package dev.holdfast.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A loopback server that speaks the chat completions protocol, and answers from a script. */
final class OpenAiServer implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();
  final List<JsonNode> requests = new CopyOnWriteArrayList<>();
  private final Queue<ObjectNode> script = new ConcurrentLinkedQueue<>();
  private final HttpServer server;

  OpenAiServer() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/chat/completions", this::answer);
    server.start();
  }

  OpenAiServer says(String text) {
    script.add(JSON.createObjectNode().put("role", "assistant").put("content", text));
    return this;
  }

  /** Every call has the same id. */
  OpenAiServer calls(String tool, String... arguments) {
    ObjectNode message = JSON.createObjectNode().put("role", "assistant");
    ArrayNode calls = message.putArray("tool_calls");
    for (int index = 0; index < arguments.length; index++) {
      calls
          .addObject()
          .put("index", index)
          .put("id", "call_1")
          .put("type", "function")
          .putObject("function")
          .put("name", tool)
          .put("arguments", arguments[index]);
    }
    script.add(message);
    return this;
  }

  ChatModel model() {
    return OpenAiChatModel.builder()
        .baseUrl(url())
        .apiKey("none")
        .modelName("scripted")
        .maxRetries(0)
        .build();
  }

  StreamingChatModel streamingModel() {
    return OpenAiStreamingChatModel.builder()
        .baseUrl(url())
        .apiKey("none")
        .modelName("scripted")
        .build();
  }

  /** The last request's messages, each as {@code role: content}. */
  List<String> lastPrompt() {
    return requests
        .get(requests.size() - 1)
        .path("messages")
        .valueStream()
        .map(message ->
            message.path("role").asText()
                + ": "
                + (message.has("tool_calls")
                    ? message.findValuesAsText("name")
                    : message.path("content").asText()))
        .toList();
  }

  private String url() {
    return "http://localhost:" + server.getAddress().getPort();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      JsonNode request = JSON.readTree(exchange.getRequestBody());
      requests.add(request);
      ObjectNode message = script.poll();
      if (message == null) {
        exchange.sendResponseHeaders(500, -1);
        return;
      }
      boolean stream = request.path("stream").asBoolean();
      exchange
          .getResponseHeaders()
          .set("Content-Type", stream ? "text/event-stream" : "application/json");
      exchange.sendResponseHeaders(200, 0);
      exchange
          .getResponseBody()
          .write((stream ? events(message) : choice("message", message)).getBytes(UTF_8));
    }
  }

  private static String events(ObjectNode message) {
    Stream<ObjectNode> deltas =
        message.has("content")
            ? Pattern.compile("(?<= )")
                .splitAsStream(message.path("content").asText())
                .map(word -> JSON.createObjectNode().put("content", word))
            : Stream.of(message);
    return deltas
            .map(delta -> "data: " + choice("delta", delta) + "\n\n")
            .collect(Collectors.joining())
        + "data: [DONE]\n\n";
  }

  private static String choice(String field, ObjectNode message) {
    ObjectNode body = JSON.createObjectNode().put("id", "answer").put("model", "scripted");
    body.putArray("choices").addObject().put("index", 0).set(field, message);
    return body.toString();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
