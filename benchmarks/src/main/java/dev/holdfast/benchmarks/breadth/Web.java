package dev.holdfast.benchmarks.breadth;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.benchmarks.Check;
import dev.holdfast.operator.OperatorRoutes;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.client.RemoteAdmin;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Sessions;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.UUID;
import org.apache.pekko.http.javadsl.Http;

/** A node's JSON API on a loopback port, which closes with the node. */
final class Web {
  private static final int MESSAGES_TO_A_TURN = 5;

  private final String token = UUID.randomUUID().toString();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final URI url;

  Web(EmbeddedHoldfast node, Sessions<JsonNode, Integer> chats) {
    AgentDefinition<JsonNode, Integer> waiter =
        AgentDefinition.of(
            "waiter",
            JsonNode.class,
            Integer.class,
            (turn, message) -> turn.awaitSignal("never", Integer.class));
    OperatorRoutes routes =
        new OperatorRoutes(node.system(), token)
            .acceptTurns(Turns.CHAT, chats)
            .acceptTurns(waiter, node.holdfast().register(waiter));
    int port =
        Futures.join(Http.get(node.system()).newServerAt("127.0.0.1", 0).bind(routes.api()))
            .localAddress()
            .getPort();
    url = URI.create("http://127.0.0.1:" + port);
  }

  Admin admin() {
    return new RemoteAdmin(url, token, "benchmark");
  }

  void measure(Pass pass) throws Exception {
    List<JsonNode> messages = pass.input.messages();
    int turns = messages.size() / MESSAGES_TO_A_TURN;
    pass.once(
        "http turns",
        () -> {
          for (int i = 0; i < turns; i++) {
            String answer =
                post("turns", i, "{\"request\":" + messages.get(i * MESSAGES_TO_A_TURN) + "}");
            Check.equal("Messages", Views.JSON.readTree(answer).path("reply").asLong(), i + 1L);
          }
        });
    pass.once(
        "http queue",
        () -> {
          for (int i = 0; i <= turns; i++) {
            post(
                "sessions/waiter/http/turns?wait=0",
                "r" + i,
                "{\"request\":" + messages.get(i) + "}");
          }
        });
    pass.once(
        "http withdraw",
        () -> {
          for (int i = 1; i <= turns; i++) {
            post("sessions/waiter/http/withdraw", "w", "{\"request\":\"r" + i + "\"}");
          }
        });
    pass.once(
        "http schedules",
        () -> {
          for (int i = 0; i < pass.input.conversations().size(); i++) {
            post(
                "schedules/h" + i,
                "s",
                "{\"session\":\"waiter/scheduled\",\"interval\":\"P365D\",\"request\":"
                    + messages.get(i)
                    + "}");
            post("schedules/h" + i + "/pause", "s", "");
          }
        });
    pass.once(
        "http signals",
        () -> {
          for (int i = 0; i < pass.input.conversations().size(); i++) {
            post("signals", i, "{\"name\":\"news\",\"value\":" + messages.get(i) + "}");
          }
        });
  }

  private String post(String what, int number, String body)
      throws IOException, InterruptedException {
    return post("sessions/" + Turns.CHAT.name() + "/http/" + what, what + number, body);
  }

  private String post(String path, String key, String body)
      throws IOException, InterruptedException {
    HttpResponse<String> response =
        client.send(
            HttpRequest.newBuilder(url.resolve("/api/" + path))
                .header("Authorization", "Bearer " + token)
                .header("Content-Type", "application/json")
                .header("Idempotency-Key", key)
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build(),
            HttpResponse.BodyHandlers.ofString());
    Check.that(response.statusCode() / 100 == 2, "The node answered " + response.body());
    return response.body();
  }
}
