package dev.holdfast.session.internal.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.HttpStatusException;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.internal.failure.Outcomes;
import dev.holdfast.session.internal.json.Mappers;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Streamable HTTP. Each message is a request of its own, so a failure is that of one call. */
public final class HttpConnection extends Connection {
  private static final String SESSION = "Mcp-Session-Id";
  private static final String EVENTS = "text/event-stream";

  /** How often in a row a stream is resumed with nothing new on it. */
  private static final int MAX_IDLE_RESUMES = 3;

  private final HttpClient client;
  private final URI url;
  private final Map<String, String> headers;
  private volatile @Nullable String session;

  public HttpConnection(String name, HttpClient client, URI url, Map<String, String> headers) {
    super(name);
    this.client = client;
    this.url = url;
    this.headers = headers;
  }

  @Override
  CompletableFuture<?> send(ObjectNode message, CompletableFuture<JsonNode> answer) {
    HttpRequest request =
        request()
            .header("Content-Type", "application/json")
            .header("Accept", "application/json, " + EVENTS)
            .POST(
                HttpRequest.BodyPublishers.ofByteArray(
                    Mappers.write(Mappers.OWN.writer(), message)))
            .build();
    CompletableFuture<Boolean> sent = new CompletableFuture<>();
    Thread exchange =
        Thread.ofVirtual()
            .name("mcp-" + name)
            .start(() -> {
              try {
                exchange(request, answer);
              } catch (IOException | InterruptedException | RuntimeException e) {
                answer.completeExceptionally(lost("the connection broke", e));
              } finally {
                sent.complete(true);
              }
            });
    var _ =
        answer.whenComplete((_, failure) -> {
          if (failure instanceof CancellationException) {
            exchange.interrupt();
          }
        });
    return sent;
  }

  private void exchange(HttpRequest request, CompletableFuture<JsonNode> answer)
      throws IOException, InterruptedException {
    HttpResponse<InputStream> response;
    try {
      response = client.send(request, HttpResponse.BodyHandlers.ofInputStream());
    } catch (ConnectException | HttpConnectTimeoutException e) {
      answer.completeExceptionally(
          new NotPerformedException("MCP server " + name + " takes no connection", e));
      return;
    }
    try (InputStream body = new BufferedInputStream(response.body())) {
      if (response.statusCode() / 100 != 2) {
        answer.completeExceptionally(refusal(request, response));
        return;
      }
      response
          .headers()
          .firstValue(SESSION)
          .filter(_ -> session == null)
          .ifPresent(id -> session = id);
      if (response.headers().firstValue("Content-Type").orElse("").startsWith(EVENTS)) {
        follow(body, answer);
      } else {
        received(Text.all(body));
      }
    }
    answer.completeExceptionally(lost("its response held no answer", null));
  }

  private RuntimeException refusal(HttpRequest request, HttpResponse<?> response) {
    int status = response.statusCode();
    HttpStatusException cause =
        new HttpStatusException(status, response.headers().firstValue("Retry-After").orElse(null));
    // The official servers answer 400, and not 404, for a session that they do not know.
    boolean expired =
        (status == 404 || status == 400) && request.headers().firstValue(SESSION).isPresent();
    if (expired) {
      expired();
    }
    return Outcomes.notPerformed(cause, _ -> false)
        ? new NotPerformedException(
            "MCP server " + name + " answered " + status,
            cause,
            status == 429 || expired ? Outcomes.retryAfter(cause) : null)
        : lost("it answered " + status, cause);
  }

  /**
   * A server that numbers its events may close their stream at any time, and expects to be asked
   * for the rest.
   */
  private void follow(InputStream first, CompletableFuture<JsonNode> answer)
      throws IOException, InterruptedException {
    EventStream events = new EventStream(this::received);
    events.read(first, answer::isDone);
    for (int idle = 0; !answer.isDone() && events.lastId() != null && idle < MAX_IDLE_RESUMES; ) {
      String last = events.lastId();
      Thread.sleep(events.retry());
      HttpResponse<InputStream> response =
          client.send(
              request().header("Accept", EVENTS).header("Last-Event-ID", last).build(),
              HttpResponse.BodyHandlers.ofInputStream());
      try (InputStream body = new BufferedInputStream(response.body())) {
        if (response.statusCode() != 200) {
          return;
        }
        events.read(body, answer::isDone);
      }
      idle = Objects.equals(last, events.lastId()) ? idle + 1 : 0;
    }
  }

  private HttpRequest.Builder request() {
    HttpRequest.Builder request = HttpRequest.newBuilder(url);
    headers.forEach((header, value) -> {
      try {
        request.header(header, value);
      } catch (IllegalArgumentException quotingTheValue) {
        throw new NotPerformedException("The header " + header + " is not valid");
      }
    });
    Optional.ofNullable(session).ifPresent(id -> request.header(SESSION, id));
    Optional.ofNullable(version)
        .ifPresent(agreed -> request.header("MCP-Protocol-Version", agreed));
    return request;
  }

  @Override
  void release() {
    if (session != null) {
      client
          .sendAsync(
              request().DELETE().timeout(Duration.ofSeconds(2)).build(),
              HttpResponse.BodyHandlers.discarding())
          .handle((_, _) -> true)
          .join();
    }
  }
}
