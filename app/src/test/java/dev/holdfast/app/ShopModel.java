package dev.holdfast.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.holdfast.operator.admin.Views;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A loopback chat completions server. Told "TOOL ORDER" it calls that tool, and then repeats its
 * result.
 */
final class ShopModel implements AutoCloseable {
  final List<JsonNode> requests = new CopyOnWriteArrayList<>();
  final HttpServer http =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  ShopModel() throws IOException {
    http.createContext("/v1/chat/completions", this::answer);
    http.start();
  }

  String url(String path) {
    return "http://localhost:" + http.getAddress().getPort() + path;
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      JsonNode request = Views.JSON.readTree(exchange.getRequestBody());
      requests.add(request);
      JsonNode last = request.path("messages").get(request.path("messages").size() - 1);
      String[] words = last.path("content").asText().split(" ", 2);
      Map<String, Object> message =
          last.path("role").asText().equals("tool")
              ? Map.of(
                  "role", "assistant", "content", "The tool said: " + last.path("content").asText())
              : Map.of(
                  "role",
                  "assistant",
                  "tool_calls",
                  List.of(
                      Map.of(
                          "index",
                          0,
                          "id",
                          "call_1",
                          "type",
                          "function",
                          "function",
                          Map.of(
                              "name",
                              words[0],
                              "arguments",
                              Views.line(Map.of("order", words[1]))))));
      boolean stream = request.path("stream").asBoolean();
      String body =
          Views.line(
              Map.of(
                  "id",
                  "answer",
                  "model",
                  "shop",
                  "choices",
                  List.of(
                      Map.of(
                          "index",
                          0,
                          "finish_reason",
                          "stop",
                          stream ? "delta" : "message",
                          message))));
      exchange
          .getResponseHeaders()
          .set("Content-Type", stream ? "text/event-stream" : "application/json");
      exchange.sendResponseHeaders(200, 0);
      exchange
          .getResponseBody()
          .write((stream ? "data: " + body + "\n\ndata: [DONE]\n\n" : body).getBytes(UTF_8));
    }
  }

  @Override
  public void close() {
    http.stop(0);
  }
}
