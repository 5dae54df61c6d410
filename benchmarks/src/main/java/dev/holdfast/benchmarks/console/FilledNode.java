package dev.holdfast.benchmarks.console;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.operator.OperatorRoutes;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.Turn;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.server.Directives;

/**
 * A node whose store is filled through real turns, with the scrubber running as it does by default.
 */
final class FilledNode implements AutoCloseable {
  static final int LONG_TURNS = 210;

  private static final int AWAITING_APPROVAL = 200;
  private static final int AT_ONCE = 512;

  private final String token = UUID.randomUUID().toString();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final EmbeddedHoldfast node;
  private final String base;

  FilledNode(TestDatabase database, int sessions) {
    // At the default of two minutes, all of them would be in memory at once.
    node =
        EmbeddedHoldfast.start(
            ConfigFactory.parseString("holdfast.sessions.idle-timeout = 1s")
                .withFallback(database.config()));
    fill(
        node.holdfast().register("shop", String.class, String.class, FilledNode::answer), sessions);
    OperatorRoutes routes = new OperatorRoutes(node.system(), token);
    base =
        "http://127.0.0.1:"
            + Futures.join(
                    Http.get(node.system())
                        .newServerAt("127.0.0.1", 0)
                        .bind(Directives.concat(routes.api(), routes.console())))
                .localAddress()
                .getPort()
            + "/";
  }

  private static String answer(Turn turn, String request) {
    if (request.equals("ask")) {
      turn.awaitApproval("refund", request);
    }
    turn.state()
        .append(
            "messages", turn.effect("tool", request, String.class, (input, key) -> key.repeat(6)));
    return "done";
  }

  private static void fill(Sessions<String, String> shop, int sessions) {
    for (int i = 0; i < AWAITING_APPROVAL; i++) {
      Futures.join(shop.get("waiting-" + i).submit("first", "ask"));
    }
    for (int i = 0; i < LONG_TURNS; i++) {
      Futures.join(shop.get("long").ask("request-" + i, "go"));
    }
    Queue<CompletionStage<String>> running = new ArrayDeque<>();
    for (int i = AWAITING_APPROVAL + 1; i < sessions; i++) {
      running.add(shop.get("s" + i).ask("first", "go"));
      if (running.size() == AT_ONCE) {
        Futures.join(running.remove());
      }
    }
    running.forEach(Futures::join);
  }

  /** From sending the request to having the whole page, which must hold {@code expected}. */
  double millis(String path, String expected) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(base + path))
            .header("Authorization", "Bearer " + token)
            .build();
    long started = System.nanoTime();
    HttpResponse<String> response =
        client.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
    long took = System.nanoTime() - started;
    if (response.statusCode() != 200 || !response.body().contains(expected)) {
      throw new IllegalStateException(
          path + " answered " + response.statusCode() + " without " + expected);
    }
    return took / 1e6;
  }

  @Override
  public void close() {
    node.close();
  }
}
