package dev.holdfast.app.transcript;

import dev.holdfast.operator.admin.Views;
import dev.holdfast.session.OutcomeUnknownException;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Posts tool calls to one URL. */
public final class ToolEndpoint {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final URI url;
  private final HttpClient client =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(Duration.ofSeconds(10))
          .build();

  public ToolEndpoint(URI url) {
    if (url.getHost() == null
        || !List.of("http", "https")
            .contains(String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT))) {
      throw new IllegalArgumentException("--tool-url takes an http or https URL");
    }
    this.url = url;
  }

  /** Anything but a 2xx answer leaves the call in doubt: only the receiver knows what it did. */
  public void post(Object body, String key) throws InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(url)
            .timeout(TIMEOUT)
            .header("Content-Type", "application/json")
            .header("Idempotency-Key", key)
            .POST(HttpRequest.BodyPublishers.ofString(Views.line(body)))
            .build();
    try {
      int status = client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
      if (status / 100 != 2) {
        throw new OutcomeUnknownException("the receiver answered " + status, null);
      }
    } catch (IOException e) {
      throw new OutcomeUnknownException(
          "the request failed with " + e.getClass().getSimpleName(), e);
    }
  }
}
