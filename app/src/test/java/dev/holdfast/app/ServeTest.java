package dev.holdfast.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.app.serve.Server;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The node, with a model server on loopback and real MCP servers. */
class ServeTest {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  @TempDir Path folder;
  private final List<ProcessHandle> started = new ArrayList<>();
  private String url = "";
  private String token = "a-token-for-the-tests";

  @AfterEach
  void stopProcesses() {
    started.forEach(ProcessHandle::destroyForcibly);
  }

  @Test
  @Tag("long")
  void aNodeKilledInToolCallsCarriesOnByEachToolsPolicy() throws Exception {
    try (ShopModel model = new ShopModel()) {
      List<String> command =
          ChildJvm.command(
              List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
              ShopTools.class,
              folder.toString());
      Files.writeString(
          folder.resolve("node.conf"),
          """
          holdfast.chat { model { url = "%s", name = shop }, mcp.shop.command = %s, tools.ship.in-doubt = retry }
          """
              .formatted(model.url("/v1"), Views.line(command)));
      Process node = serve(Map.of());
      Path tokenFile = folder.resolve("holdfast-token");
      token = Files.readString(tokenFile).strip();
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(tokenFile)))
          .isEqualTo("rw-------");
      assertThat(url).startsWith("http://127.0.0.1:");
      assertThat(turn("visitor-1", "refund a", 45)).contains("The tool said: did refund a");
      assertThat(
              model
                  .requests
                  .get(0)
                  .at("/tools/0/function/parameters/properties/order/type")
                  .asText())
          .isEqualTo("string");

      Files.createFile(folder.resolve("hold"));
      assertThat(List.of(turn("visitor-1", "refund b", 0), turn("visitor-2", "ship c", 0)))
          .allMatch(reply -> reply.startsWith("202"));
      patiently().until(() -> calls().size() == 3);
      assertThat(node.destroyForcibly().waitFor()).isEqualTo(137);
      Files.delete(folder.resolve("hold"));

      node = serve(Map.of("HOLDFAST_TOKEN", token));
      // No client asks for either turn to resume.
      awaitStatus("visitor-2", "idle");
      awaitStatus("visitor-1", "in-doubt");
      assertThat(keys("ship c"))
          .hasSize(2)
          .containsOnly(keys("ship c").get(0))
          .allMatch(key -> key.length() > 16);
      assertThat(turn("visitor-2", "ship c", 45)).contains("The tool said: did ship c");
      assertThat(turn("visitor-1", "refund b", 45)).startsWith("409").contains("in-doubt");
      assertThat(cli("show", "chat/visitor-1").out()).contains(keys("refund b").get(0));

      assertThat(
              cli("resolve", "chat/visitor-1", "--done", "\"refunded by hand\"", "--by", "ops")
                  .status())
          .isZero();
      assertThat(turn("visitor-1", "refund b", 45))
          .contains("succeeded. Its result: refunded by hand");
      assertThat(
              model
                  .requests
                  .get(model.requests.size() - 1)
                  .path("messages")
                  .findValuesAsText("role"))
          .containsExactly("user", "assistant", "tool", "assistant", "user", "assistant", "tool");
      assertThat(List.of(keys("refund a"), keys("refund b"))).allMatch(keys -> keys.size() == 1);
      assertThat(model.requests).as("no model call is made twice").hasSize(6);

      theToolServerDiesInACall();
      assertThat(calls()).noneMatch(call -> call.path("sawToken").asBoolean());
      assertThat(cli("verify").out()).contains("no damage");
      List<ProcessHandle> tools = node.descendants().toList();
      node.destroy();
      assertThat(node.waitFor()).isEqualTo(143);
      patiently().until(() -> tools.stream().noneMatch(ProcessHandle::isAlive));
      assertThat(Files.readString(folder.resolve("log"))).doesNotContain(token);
    }
  }

  private void theToolServerDiesInACall() throws Exception {
    Files.createFile(folder.resolve("hold"));
    turn("cy", "refund d", 0);
    patiently().until(() -> keys("refund d").size() == 1);
    ProcessHandle.of(calls().get(calls().size() - 1).path("pid").asLong())
        .orElseThrow()
        .destroyForcibly();
    awaitStatus("cy", "in-doubt");
    Files.delete(folder.resolve("hold"));
    assertThat(cli("resolve", "chat/cy", "--retry").status()).isZero();
    awaitStatus("cy", "idle");
    assertThat(keys("refund d")).hasSize(2).containsOnly(keys("refund d").get(0));
  }

  @Test
  void toolsComeOverHttpAndHaltsAndRepairsShowInTheMetrics() throws Exception {
    try (ShopModel model = new ShopModel()) {
      ShopTools.serveOn(model.http, folder);
      String chat =
          """
          holdfast.chat {
            model { url = "%s", name = shop, stream = off }
            mcp.orders { url = "%s", headers.X-Shop = yes }
            tools.find { side-effect = off, approval = on }
          }\
          """
              .formatted(model.url("/v1"), model.url("/mcp"));
      TestDatabase database = Backend.H2.create(folder);
      assertThatThrownBy(() -> start(database, chat.replace("tools.find", "tools.fnid")))
          .hasMessageContaining("names fnid, which is not one of [find]");
      assertThatThrownBy(() -> start(database, chat.replace("approval", "aproval")))
          .hasMessageContaining("names aproval");
      try (Server server = start(database, chat)) {
        url = server.url().toString();
        turn("visitor-1", "find a", 0);
        awaitMetric("holdfast_halted{status=\"awaiting-approval\"} 1");
        assertThat(calls()).isEmpty();
        assertThat(cli("approve", "chat/visitor-1").status()).isZero();
        assertThat(turn("visitor-1", "find a", 45)).contains("did find a");
        try (StorageFaults faults = StorageFaults.open(database.location())) {
          faults.flip(Row.event("session:chat/visitor-1", 1), "event_payload", 9, 1);
        }
        cli("replay", "chat/visitor-1");
        awaitMetric(
            "holdfast_receipts_total{kind=\"flip\",medium=\"storage\",outcome=\"repaired\"} 1");
        awaitMetric("holdfast_quarantines_total 1");
        awaitMetric("holdfast_turns_total{agent=\"chat\",outcome=\"replied\"} 1");
        awaitMetric("holdfast_halted{status=\"awaiting-approval\"} 0");
      }
    }
  }

  @Test
  void withNoModelItServesTheStoreAndTheCommandsGiveTheSameThroughIt() throws Exception {
    TestDatabase database = Backend.H2.create(folder);
    Cli.run(
        "run",
        Files.writeString(folder.resolve("in.jsonl"), Cli.conversation("one", 2)),
        "--store",
        database.url());
    List<List<Object>> commands =
        List.of(
            List.of("sessions"),
            List.of("show", "one"),
            List.of("show", "one", "--json"),
            List.of("replay", "one", "--to", 3),
            List.of("export"),
            List.of("verify"),
            List.of("receipts"),
            List.of("repair"),
            List.of("show", "nobody"));
    List<Cli.Run> direct =
        commands.stream()
            .map(words ->
                Cli.run(
                    Stream.concat(words.stream(), Stream.of("--store", database.url())).toArray()))
            .toList();
    try (Server server = start(database, "")) {
      url = server.url().toString();
      assertThat(commands.stream().map(words -> cli(words.toArray())))
          .containsExactlyElementsOf(direct);
      assertThat(direct.get(4).out()).contains("question 1");
      assertThat(turn("visitor-1", "hello", 0)).startsWith("404").contains("takes no turns");
      assertThat(cli("sessions", "--store", "x").err()).contains("--node goes without --store");
      assertThatThrownBy(() ->
              start(Backend.H2.create(folder), "holdfast.serve.port = " + server.url().getPort()))
          .hasMessageContaining("Cannot listen on");

      token = "not-the-right-token";
      patiently().until(() -> get("/health/ready").startsWith("200"));
      assertThat(get("/health/live")).startsWith("200");
      assertThat(get("/metrics")).startsWith("401");
      assertThat(cli("sessions"))
          .isEqualTo(new Cli.Run(2, "", "holdfast: The token is not this node's\n"));
    }
    assertThat(cli("sessions").status()).isEqualTo(3);
  }

  @Test
  @Tag("long")
  void probesAndTurnsAreAnsweredWhileProgressStreamsAreAtTheirLimit() throws Exception {
    try (ShopModel model = new ShopModel();
        Server server =
            start(
                Backend.H2.create(folder),
                "holdfast.chat.model { url = \"%s\", name = shop }".formatted(model.url("/v1")))) {
      url = server.url().toString();
      HttpClient watchers = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
      try {
        HttpRequest watch =
            HttpRequest.newBuilder(server.url().resolve("/api/sessions/chat/ann/progress"))
                .header("Authorization", "Bearer " + token)
                .build();
        List<HttpResponse<InputStream>> streams = new ArrayList<>();
        for (int client = 0; client < 1030; client++) {
          streams.add(watchers.send(watch, HttpResponse.BodyHandlers.ofInputStream()));
        }

        assertThat(
                streams.stream()
                    .collect(
                        Collectors.groupingBy(HttpResponse::statusCode, Collectors.counting())))
            .isEqualTo(Map.of(200, 1000L, 429, 30L));
        assertThat(
                List.of(get("/health/live"), get("/health/ready"), turn("ann", "hello there", 45)))
            .allMatch(answer -> answer.startsWith("200"));
      } finally {
        watchers.shutdownNow();
      }
    }
  }

  @Test
  void theExampleConfigurationDescribesAnAgent() {
    Config example = ConfigFactory.load(ConfigFactory.parseFile(new File("../config/serve.conf")));
    assertThat(example.getString("holdfast.chat.model.url")).isNotEmpty();
    assertThatThrownBy(() -> Server.start(example, token))
        .as("all is read, up to the server that the reader supplies")
        .hasMessageContaining("MCP server shop");
  }

  private Server start(TestDatabase database, String config) {
    return Server.start(
        ConfigFactory.parseString("holdfast.serve { port = 0, metrics-interval = 50ms }\n" + config)
            .withFallback(database.config()),
        token);
  }

  private Process serve(Map<String, String> environment) throws IOException {
    ProcessBuilder builder =
        Cli.process("serve", "--port", 0, "--config", "node.conf")
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile());
    builder.environment().remove("HOLDFAST_TOKEN");
    builder.environment().putAll(environment);
    Process node = builder.start();
    started.add(node.toHandle());
    patiently()
        .until(() -> !node.isAlive() || Files.readString(folder.resolve("log")).contains("Token:"));
    String log = Files.readString(folder.resolve("log"));
    url =
        Pattern.compile("Node: +(\\S+)")
            .matcher(log)
            .results()
            .findFirst()
            .orElseThrow(() -> new AssertionError(log))
            .group(1);
    started.addAll(node.descendants().toList());
    return node;
  }

  private Cli.Run cli(Object... words) {
    try {
      Path file = Files.writeString(folder.resolve("client-token"), token);
      return Cli.run(
          Stream.concat(Stream.of(words), Stream.of("--node", url, "--token-file", file))
              .toArray());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String turn(String session, String message, int wait) {
    return send(
        "/api/sessions/chat/" + session + "/turns?wait=" + wait,
        HttpRequest.newBuilder()
            .header("Idempotency-Key", message)
            .POST(HttpRequest.BodyPublishers.ofString(Views.line(Map.of("request", message)))));
  }

  private String get(String path) {
    return send(path, HttpRequest.newBuilder());
  }

  /** The status, then the body. */
  private String send(String path, HttpRequest.Builder request) {
    HttpResponse<String> response =
        HTTP.sendAsync(
                request
                    .uri(URI.create(url + path))
                    .header("Authorization", "Bearer " + token)
                    .build(),
                HttpResponse.BodyHandlers.ofString())
            .join();
    return response.statusCode() + " " + response.body();
  }

  private void awaitStatus(String session, String status) {
    patiently()
        .untilAsserted(() ->
            assertThat(get("/api/sessions/chat/" + session + "/summary"))
                .contains("\"status\":\"" + status + "\""));
  }

  private void awaitMetric(String line) {
    patiently().untilAsserted(() -> assertThat(get("/metrics")).contains(line));
  }

  private List<JsonNode> calls() throws IOException {
    Path log = folder.resolve("calls");
    return Files.exists(log)
        ? Files.readString(log).lines().filter(line -> line.endsWith("}")).map(Cli::parse).toList()
        : List.of();
  }

  private List<String> keys(String call) throws IOException {
    return calls().stream()
        .filter(logged -> logged.path("call").asText().equals(call))
        .map(logged -> logged.path("key").asText())
        .toList();
  }

  private static ConditionFactory patiently() {
    return await().pollInterval(Duration.ofMillis(50)).atMost(Duration.ofSeconds(90));
  }
}
