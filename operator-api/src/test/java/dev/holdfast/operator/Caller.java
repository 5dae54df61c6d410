package dev.holdfast.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Bundled;
import dev.holdfast.persistence.concurrent.Futures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** A plain HTTP client. It holds each answer of the API to the OpenAPI description. */
record Caller(URI base, Map<String, String> headers) {
  static final JsonNode DESCRIPTION = parse(Bundled.text("openapi.json"));
  static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  record Reply(int status, String text, java.net.http.HttpHeaders headers) {
    JsonNode json() {
      return parse(text);
    }

    /** The status, the type and the message. */
    String error() {
      return status
          + " "
          + json().at("/error/type").asText()
          + ": "
          + json().at("/error/message").asText();
    }
  }

  Caller with(String header, String value) {
    Map<String, String> all = new HashMap<>(headers);
    all.put(header, value);
    return new Caller(base, all);
  }

  Reply get(String path) {
    return send(path, request(path));
  }

  Reply post(String path, String body) {
    return send(path, request(path).POST(HttpRequest.BodyPublishers.ofString(body)));
  }

  HttpRequest.Builder request(String path) {
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(base + path));
    headers.forEach(request::header);
    return request;
  }

  Reply send(String path, HttpRequest.Builder request) {
    HttpResponse<String> response =
        Futures.join(CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()));
    Reply reply = new Reply(response.statusCode(), response.body(), response.headers());
    if (path.startsWith("/api/") && reply.status != 204) {
      String template =
          path.substring("/api".length())
              .replaceFirst("\\?.*", "")
              .replaceFirst("^/sessions/[^/]+/[^/]+", "/sessions/{agent}/{name}")
              .replaceFirst("^/schedules/[^/]+", "/schedules/{schedule}");
      JsonNode described =
          reply.json().has("error")
              ? DESCRIPTION.at("/components/responses/Error")
              : DESCRIPTION
                  .path("paths")
                  .path(template)
                  .path(response.request().method().toLowerCase(Locale.ROOT))
                  .path("responses")
                  .path("" + reply.status);
      ObjectNode schema =
          described.required("content").required("application/json").required("schema").deepCopy();
      schema.set("components", DESCRIPTION.get("components"));
      assertThat(
              SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                  .getSchema(schema)
                  .validate(reply.json()))
          .as(path)
          .isEmpty();
    }
    return reply;
  }

  static JsonNode parse(String json) {
    try {
      return Views.JSON.readTree(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
