package dev.holdfast.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The application as a process, with real signals. */
class SignalsTest {
  private static final Pattern PORT = Pattern.compile("started on port (\\d+)");

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  @TempDir Path folder;
  private Process process;
  private String url;

  @AfterEach
  void stop() throws InterruptedException {
    process.destroyForcibly().waitFor();
    http.shutdownNow();
  }

  @Test
  @Tag("long")
  void everyPaymentIsMadeOnceThroughAKillInMidToolAndAShutdownUnderLoad() throws Exception {
    killInMidTool(SupportApplication.class, 300);
    // Nobody asks for the turn to go on.
    await().atMost(Duration.ofMinutes(1)).until(() -> lines("repeated A-1 ") == 1);
    assertThat(chat("ann", "1", "Refund A-1").join()).isEqualTo("Order A-1 is refunded.");
    assertThat(lines("paid A-1 ")).isEqualTo(1);
    assertThat(send(HttpRequest.newBuilder(URI.create(url + "/actuator/health"))).join())
        .contains("\"holdfast\":{\"status\":\"UP\"}");

    int orders = 120;
    IntStream.range(0, orders)
        .forEach(order -> {
          var _ = refund(order);
        });
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(10))
        .until(() -> lines("paid B-") >= 20);
    process.destroy();
    assertThat(process.waitFor()).isEqualTo(143);
    assertThat(lines("paid B-")).as("payments before the shutdown").isLessThan(orders);
    start(SupportApplication.class, 0);

    assertThat(
            IntStream.range(0, orders).mapToObj(this::refund).toList().stream()
                .map(CompletableFuture::join))
        .allMatch(reply -> reply.endsWith("is refunded."));
    assertThat(IntStream.range(0, orders).mapToLong(order -> lines("paid B-" + order + " ")))
        .containsOnly(1L);
    assertThat(lines("repeated B-")).as("a shutdown leaves nothing in doubt").isZero();
  }

  @Test
  @Tag("long")
  void withoutHoldfastTheSameKillPaysTwice() throws Exception {
    killInMidTool(dev.holdfast.plain.PlainApplication.class, 0);

    assertThat(chat("ann", "1", "Refund A-1").join()).isEqualTo("Order A-1 is refunded.");
    assertThat(lines("paid A-1 ")).isEqualTo(2);
  }

  private void killInMidTool(Class<?> application, int laterDelayMillis) throws Exception {
    start(application, 600_000);
    assertThat(chat("ann", "0", "Hello").join()).startsWith("Which order");
    var _ = chat("ann", "1", "Refund A-1");
    await().atMost(Duration.ofMinutes(1)).until(() -> lines("paid A-1 ") == 1);
    assertThat(process.destroyForcibly().waitFor()).isEqualTo(137);
    start(application, laterDelayMillis);
  }

  private void start(Class<?> application, int delayMillis) throws IOException {
    Path log = folder.resolve("log");
    // The web server waits for no request, so effects are in flight when Holdfast stops.
    process =
        new ProcessBuilder(
                ProcessHandle.current().info().command().orElseThrow(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                application.getName(),
                "--server.port=0",
                "--server.shutdown=immediate",
                "--management.endpoint.health.show-components=always",
                "--payments.delay-millis=" + delayMillis)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() ->
            !process.isAlive()
                || Files.readString(log).contains("Started " + application.getSimpleName()));
    String output = Files.readString(log);
    url =
        "http://127.0.0.1:"
            + PORT.matcher(output)
                .results()
                .findFirst()
                .orElseThrow(() -> new AssertionError(output))
                .group(1);
  }

  /** Six customers, so that most orders wait behind another. */
  private CompletableFuture<String> refund(int order) {
    return chat("customer-" + order % 6, "r" + order, "Refund B-" + order);
  }

  private CompletableFuture<String> chat(String customer, String id, String message) {
    return send(
        HttpRequest.newBuilder(URI.create(url + "/chat/" + customer + "/" + id))
            .header("Content-Type", "text/plain")
            .POST(HttpRequest.BodyPublishers.ofString(message)));
  }

  private CompletableFuture<String> send(HttpRequest.Builder request) {
    return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
        .thenApply(HttpResponse::body);
  }

  private long lines(String start) {
    try {
      Path file = folder.resolve("payments.txt");
      return Files.exists(file)
          ? Files.readString(file).lines().filter(line -> line.startsWith(start)).count()
          : 0;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
