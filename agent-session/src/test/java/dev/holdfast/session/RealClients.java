package dev.holdfast.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.BasicHttpClientResponseHandler;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * Tools that pay through real HTTP clients, each with its own retries off. The manual quotes them.
 */
final class RealClients {
  /** Posts to {@code url} under {@code key}, and gives the answer's body. */
  interface Client {
    String post(URI url, String key, Duration timeout) throws Exception;
  }

  private RealClients() {}

  static Client named(String name) {
    return switch (name) {
      case "jdk-1.1" -> (url, key, timeout) -> jdk(HttpClient.Version.HTTP_1_1, url, key, timeout);
      case "jdk-2" -> (url, key, timeout) -> jdk(HttpClient.Version.HTTP_2, url, key, timeout);
      case "okhttp" -> RealClients::okHttp;
      case "apache" -> RealClients::apache;
      case "rest-client" -> RealClients::restClient;
      case "web-client" -> RealClients::webClient;
      default -> throw new IllegalArgumentException(name);
    };
  }

  private static String jdk(HttpClient.Version version, URI url, String key, Duration timeout)
      throws Exception {
    HttpClient client = HttpClient.newBuilder().version(version).build();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(url).timeout(timeout).POST(HttpRequest.BodyPublishers.noBody());
    request.header("Idempotency-Key", key);
    HttpResponse<String> answer =
        client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    if (answer.statusCode() / 100 != 2) {
      throw new HttpStatusException(
          answer.statusCode(), answer.headers().firstValue("Retry-After").orElse(null));
    }
    assertThat(answer.version()).isEqualTo(version);
    return answer.body();
  }

  private static String okHttp(URI url, String key, Duration timeout) throws IOException {
    OkHttpClient client =
        new OkHttpClient.Builder()
            .retryOnConnectionFailure(false)
            .followRedirects(false)
            .readTimeout(timeout)
            .build();
    Request request =
        new Request.Builder()
            .url(url.toString())
            .header("Idempotency-Key", key)
            .post(RequestBody.create(new byte[0]))
            .build();
    try (Response answer = client.newCall(request).execute()) {
      if (!answer.isSuccessful()) {
        throw new HttpStatusException(answer.code(), answer.header("Retry-After"));
      }
      return answer.body().string();
    }
  }

  @SuppressWarnings("deprecation") // Applications still use the handler that throws for a status.
  private static String apache(URI url, String key, Duration timeout) throws IOException {
    HttpPost request = new HttpPost(url);
    request.setHeader("Idempotency-Key", key);
    request.setConfig(
        RequestConfig.custom()
            .setResponseTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
            .build());
    try (CloseableHttpClient client =
        HttpClients.custom().disableAutomaticRetries().disableRedirectHandling().build()) {
      return client.execute(request, new BasicHttpClientResponseHandler());
    }
  }

  private static String restClient(URI url, String key, Duration timeout) {
    JdkClientHttpRequestFactory requests =
        new JdkClientHttpRequestFactory(
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build());
    requests.setReadTimeout(timeout);
    RestClient client = RestClient.builder().requestFactory(requests).build();
    return client.post().uri(url).header("Idempotency-Key", key).retrieve().body(String.class);
  }

  private static String webClient(URI url, String key, Duration timeout) {
    var connections =
        reactor.netty.http.client.HttpClient.create().disableRetry(true).responseTimeout(timeout);
    WebClient client =
        WebClient.builder().clientConnector(new ReactorClientHttpConnector(connections)).build();
    return client
        .post()
        .uri(url)
        .header("Idempotency-Key", key)
        .retrieve()
        .bodyToMono(String.class)
        .block();
  }
}
