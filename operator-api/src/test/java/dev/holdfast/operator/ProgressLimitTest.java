package dev.holdfast.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.operator.admin.Views;
import dev.holdfast.persistence.testing.Backend;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Progress streams cannot take all of a server's connections. */
class ProgressLimitTest {
  private static final String PATH = "/api/sessions/refunds/s";

  @Test
  @Tag("long")
  void streamsPastTheLimitAreRefusedAndTurnsStillRun(@TempDir Path folder) throws IOException {
    List<Socket> clients = new ArrayList<>();
    try (Shop shop =
        new Shop(
            Backend.H2.create(folder),
            "holdfast.http.keep-alive = 500ms, pekko.http.server.max-connections = 64")) {
      Map<String, Integer> answers = new TreeMap<>();
      for (int client = 0; client < 70; client++) {
        answers.merge(watch(shop, clients), 1, Integer::sum);
      }
      assertThat(answers).isEqualTo(Map.of("200", 32, "429", 38));
      Caller api =
          new Caller(
              shop.url, Map.of("Authorization", "Bearer " + Shop.TOKEN, "Idempotency-Key", "k"));
      assertThat(api.get(PATH + "/progress").error())
          .contains("32 progress streams", "max-progress-streams");
      assertThat(
              api.post(PATH + "/turns", Views.line(Map.of("request", new Shop.Order("a", 1, ""))))
                  .status())
          .isEqualTo(200);

      clients.getFirst().close();
      await().until(() -> watch(shop, clients).equals("200"));
    } finally {
      for (Socket client : clients) {
        client.close();
      }
    }
  }

  /** The status of the answer. The client stays connected, whatever that is. */
  private static String watch(Shop shop, List<Socket> clients) throws IOException {
    Socket client = new Socket(shop.url.getHost(), shop.url.getPort());
    clients.add(client);
    client.setSoTimeout(30_000);
    client
        .getOutputStream()
        .write(
            ("GET /ops"
                    + PATH
                    + "/progress HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer "
                    + Shop.TOKEN
                    + "\r\n\r\n")
                .getBytes(UTF_8));
    return new String(client.getInputStream().readNBytes("HTTP/1.1 200".length()), UTF_8)
        .substring("HTTP/1.1 ".length());
  }
}
