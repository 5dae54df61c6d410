package dev.holdfast.operator.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.api.Api;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.operator.internal.http.Token;
import dev.holdfast.persistence.StoreUnavailableException;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Calls the API, and throws its errors as the library's own exceptions. */
final class NodeClient {
  /** Until the answer begins, which a node does within a minute. */
  private static final Duration TIMEOUT = Duration.ofSeconds(70);

  private final HttpClient client =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(Duration.ofSeconds(10))
          .build();
  private final String base;
  private final Token token;

  NodeClient(URI url, Token token) {
    if (!List.of("http", "https").contains(String.valueOf(url.getScheme()))
        || url.getHost() == null
        || url.getUserInfo() != null
        || url.getQuery() != null
        || url.getFragment() != null) {
      throw new IllegalArgumentException(
          "A node's URL is written http://HOST:PORT, with a path prefix if it has one");
    }
    this.base = url.toString().replaceFirst("/+$", "");
    this.token = token;
  }

  JsonNode get(String path) {
    return send(path, HttpRequest.newBuilder());
  }

  /** {@code fields} are names and values in turn. */
  JsonNode post(String path, @Nullable Object... fields) {
    return send(
        path,
        HttpRequest.newBuilder()
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(Views.line(Api.object(fields)))));
  }

  private JsonNode send(String path, HttpRequest.Builder request) {
    try {
      return read(
          client.send(
              request
                  .uri(URI.create(base + "/api/" + path))
                  .timeout(TIMEOUT)
                  .header("Authorization", token.header())
                  .build(),
              HttpResponse.BodyHandlers.ofByteArray()));
    } catch (IOException e) {
      throw new StoreUnavailableException("The node at " + base + " did not answer: " + e, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StoreUnavailableException("Interrupted while waiting for the node at " + base, e);
    }
  }

  private JsonNode read(HttpResponse<byte[]> response) throws IOException {
    if (response.statusCode() == 204) {
      return Views.JSON.nullNode();
    }
    boolean isJson =
        response.headers().firstValue("Content-Type").orElse("").startsWith("application/json");
    JsonNode body = isJson ? Views.JSON.readTree(response.body()) : Views.JSON.missingNode();
    JsonNode error = body.path("error");
    for (Problem.Kind kind : Problem.Kind.values()) {
      if (Views.JSON.valueToTree(kind).equals(error.path("type"))) {
        throw kind.toException(error.path("message").asText());
      }
    }
    if (response.statusCode() / 100 != 2 || !body.isObject() || !error.isMissingNode()) {
      throw new StoreUnavailableException(
          base + " answered " + response.statusCode() + ", but not as a Holdfast node does");
    }
    return body;
  }
}
