package dev.holdfast.session.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.exception.HttpException;
import dev.langchain4j.http.client.HttpClient;
import dev.langchain4j.http.client.HttpClientBuilder;
import dev.langchain4j.http.client.HttpRequest;
import dev.langchain4j.http.client.SuccessfulHttpResponse;
import dev.langchain4j.http.client.sse.ServerSentEvent;
import dev.langchain4j.http.client.sse.ServerSentEventContext;
import dev.langchain4j.http.client.sse.ServerSentEventListener;
import dev.langchain4j.http.client.sse.ServerSentEventParser;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * For a model builder's {@code httpClientBuilder}. LangChain4j's own client drops two things that a
 * long chat needs, and this one passes them on: a provider's {@code Retry-After}, and the {@code
 * extra_content} of a tool call. It sends JSON only.
 */
public final class ModelHttpClient implements HttpClientBuilder {
  private @Nullable Duration connectTimeout;
  private @Nullable Duration readTimeout;

  @Override
  public @Nullable Duration connectTimeout() {
    return connectTimeout;
  }

  @Override
  public ModelHttpClient connectTimeout(Duration timeout) {
    connectTimeout = timeout;
    return this;
  }

  @Override
  public @Nullable Duration readTimeout() {
    return readTimeout;
  }

  @Override
  public ModelHttpClient readTimeout(Duration timeout) {
    readTimeout = timeout;
    return this;
  }

  @Override
  public HttpClient build() {
    var builder =
        java.net.http.HttpClient.newBuilder().version(java.net.http.HttpClient.Version.HTTP_1_1);
    return new Client(
        (connectTimeout == null ? builder : builder.connectTimeout(connectTimeout)).build(),
        readTimeout);
  }

  /** An answer that is no success. */
  public static final class Refused extends HttpException {
    private static final long serialVersionUID = 1;

    private final transient Map<String, List<String>> headers;

    private Refused(HttpResponse<InputStream> response) throws IOException {
      super(response.statusCode(), new String(response.body().readAllBytes(), UTF_8));
      headers = response.headers().map();
    }

    public Map<String, List<String>> headers() {
      return headers;
    }
  }

  private record Client(java.net.http.HttpClient http, @Nullable Duration timeout)
      implements HttpClient {
    @Override
    public SuccessfulHttpResponse execute(HttpRequest request) {
      try {
        HttpResponse<InputStream> response = send(request);
        try (InputStream body = response.body()) {
          return head(response)
              .body(ExtraContent.intoIds(new String(body.readAllBytes(), UTF_8)))
              .build();
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void execute(
        HttpRequest request, ServerSentEventParser parser, ServerSentEventListener listener) {
      Thread.ofVirtual()
          .name("holdfast-model")
          .start(() -> {
            try {
              HttpResponse<InputStream> response = send(request);
              try (InputStream body = response.body()) {
                listener.onOpen(head(response).build());
                parser.parse(body, new Events(listener));
              }
              listener.onClose();
            } catch (IOException | RuntimeException e) {
              listener.onError(e);
            }
          });
    }

    private HttpResponse<InputStream> send(HttpRequest request) throws IOException {
      var builder =
          java.net.http.HttpRequest.newBuilder(URI.create(request.url()))
              .method(
                  request.method().name(),
                  request.body() == null
                      ? BodyPublishers.noBody()
                      : BodyPublishers.ofString(ExtraContent.outOfIds(request.body())));
      request
          .headers()
          .forEach((name, values) -> values.forEach(value -> builder.header(name, value)));
      try {
        HttpResponse<InputStream> response =
            http.send(
                (timeout == null ? builder : builder.timeout(timeout)).build(),
                BodyHandlers.ofInputStream());
        if (response.statusCode() / 100 != 2) {
          throw new Refused(response);
        }
        return response;
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new IOException(e);
      }
    }

    private static SuccessfulHttpResponse.Builder head(HttpResponse<?> response) {
      return SuccessfulHttpResponse.builder()
          .statusCode(response.statusCode())
          .headers(response.headers().map());
    }
  }

  private record Events(ServerSentEventListener listener) implements ServerSentEventListener {
    @Override
    public void onEvent(ServerSentEvent event, ServerSentEventContext context) {
      listener.onEvent(changed(event), context);
    }

    @Override
    public void onEvent(ServerSentEvent event) {
      listener.onEvent(changed(event));
    }

    @Override
    public void onError(Throwable error) {
      listener.onError(error);
    }

    private static ServerSentEvent changed(ServerSentEvent event) {
      return new ServerSentEvent(event.event(), ExtraContent.intoIds(event.data()));
    }
  }
}
