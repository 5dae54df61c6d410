package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.holdfast.session.chat.ChatBuilder;
import dev.holdfast.session.langchain4j.ToolPolicy;
import dev.holdfast.session.mcp.McpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The official servers, and servers that misbehave as real ones do. */
class McpTest extends OnModelServer {
  private static McpServer files;
  private static McpServer everything;
  @TempDir static Path folder;

  @BeforeAll
  static void startServers() throws Exception {
    McpServers.assumeNode();
    files = McpServers.official("filesystem", folder.toString());
    everything = McpServers.official("everything", "stdio");
  }

  @AfterAll
  static void stopServers() {
    Stream.of(files, everything).filter(Objects::nonNull).forEach(McpServer::close);
  }

  private Session<String, String> session(
      Chat chat, McpServer tools, Consumer<ChatBuilder<?>> options) {
    return session(chat.agent(new Chat.Parts(server, "Be brief", List.of(), tools, options)));
  }

  private static String call(McpServer shop, String how) {
    return shop.call("shop.do", "{\"how\":\"" + how + "\"}").text();
  }

  @ParameterizedTest
  @MethodSource(BLOCKING)
  void theFilesystemServersToolsWork(Chat chat) throws IOException {
    Path file = folder.resolve(UUID.randomUUID() + ".txt");
    server
        .calls("write_file", "{\"path\":\"" + file + "\",\"content\":\"Grüße 日本 😀\"}")
        .calls("read_text_file", "{\"path\":\"" + file + "\"}")
        .says("Done");

    assertThat(get(session(chat, files, _ -> {}).ask("1", "Write"))).isEqualTo("Done");
    assertThat(Files.readString(file)).isEqualTo("Grüße 日本 😀");
    assertThat(server.lastPrompt()).endsWith("tool: Grüße 日本 😀");
    assertThat(server.refusals).isEmpty();
  }

  @ParameterizedTest
  @MethodSource(BLOCKING)
  void anImageReachesTheModelAsAnImageOrNotAtAll(Chat chat) {
    Session<String, String> session = session(chat, everything, _ -> {});
    server.calls("get-tiny-image", "{}").says("A logo").says("Welcome");

    assertThat(get(session.ask("1", "Look"))).isEqualTo("A logo");
    assertThat(server.lastPrompt().toString())
        .contains(chat.adapter() == Chat.Adapter.CHAT_CLIENT ? "cannot be shown" : "<image>")
        .doesNotContain("iVBOR");
    assertThat(get(session.ask("2", "Thanks"))).isEqualTo("Welcome");
    assertThat(server.refusals).isEmpty();
  }

  @Test
  void theEverythingServerWorksOverHttpAndAfterItForgetsItsSessions() throws Exception {
    Process first = McpServers.everythingOverHttp(0);
    Process second = null;
    int port = McpServers.portOf(first);
    try (McpServer remote =
        McpServer.http("everything", URI.create("http://127.0.0.1:" + port + "/mcp"), Map.of())) {
      Session<String, String> session =
          session(new Chat(Chat.Adapter.DURABLE_CHAT, false, true), remote, _ -> {});
      server
          .calls("get-sum", "{\"a\":2,\"b\":3}")
          .says("Five")
          .calls("echo", "{\"message\":\"again\"}")
          .says("Done");

      get(session.ask("1", "Add"));
      assertThat(server.lastPrompt().getLast()).contains("5");
      first.destroyForcibly().waitFor();
      second = McpServers.everythingOverHttp(port);
      assertThat(McpServers.portOf(second)).isEqualTo(port);
      get(session.ask("2", "Echo"));
      assertThat(server.lastPrompt()).endsWith("tool: Echo: again");
    } finally {
      Stream.of(first, second).filter(Objects::nonNull).forEach(Process::destroyForcibly);
    }
  }

  @ParameterizedTest
  @MethodSource(BLOCKING)
  void aSchemaWithTitlesAndDefinitionsReachesTheModel(Chat chat) {
    try (McpServer shop = McpServers.faulty()) {
      server
          .calls(
              dev.holdfast.session.internal.chat.Prompts.offeredName("shop.do"),
              "{\"how\":\"well\"}")
          .says("Done");

      get(session(chat, shop, _ -> {}).ask("1", "Do it"));

      assertThat(server.lastPrompt()).endsWith("tool: well");
      assertThat(server.requests.getLast().path("tools").toString())
          .contains("#/$defs/Place", "\"City\"");
    }
  }

  @Test
  void aBadLineOrAHugeAnswerTouchesOnlyItsCall() {
    try (McpServer shop = McpServers.faulty()) {
      String pid = call(shop, "pid");
      CompletableFuture<String> other =
          CompletableFuture.supplyAsync(() -> call(shop, "slow"), Thread::startVirtualThread);

      assertThat(call(shop, "noise")).isEqualTo("done");
      assertThatThrownBy(() -> call(shop, "garbled")).isInstanceOf(OutcomeUnknownException.class);
      assertThat(call(shop, "huge")).contains("The call ran", "too large");
      assertThat(List.of(other.join(), call(shop, "pid"))).containsOnly(pid);
      assertThatThrownBy(() -> call(shop, "exit")).isInstanceOf(OutcomeUnknownException.class);
      assertThat(call(shop, "pid")).isNotEqualTo(pid);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"-32000", "-32001", "output", "text", "hang"})
  void aGatewaysErrorOrATimeoutIsInDoubt(String how) {
    try (McpServer shop = McpServers.faulty()) {
      server.calls("shop.do", "{\"how\":\"-32602\"}").calls("shop.do", "{\"how\":\"" + how + "\"}");
      Session<String, String> session =
          session(
              new Chat(Chat.Adapter.DURABLE_CHAT, false, false),
              shop,
              options ->
                  options.defaultPolicy(
                      ToolPolicy.effect()
                          .withTimeout(Duration.ofSeconds(how.equals("hang") ? 2 : 60))));

      assertThatThrownBy(() -> get(session.ask("1", "Do it")))
          .isInstanceOf(SessionException.Parked.class);
      assertThat(server.lastPrompt()).endsWith("tool: It went wrong");
      eventually(() -> call(shop, "cancelled").equals(how.equals("hang") ? "1" : "0"));
    }
  }

  @Test
  void overHttpARefusedCallIsSentAgainAndOthersAreUntouched() throws Exception {
    Queue<Integer> refusals = new ConcurrentLinkedQueue<>();
    CountDownLatch slowArrived = new CountDownLatch(1);
    CompletableFuture<Boolean> slowMayEnd = new CompletableFuture<>();
    List<String> performed = new CopyOnWriteArrayList<>();
    AtomicInteger sessions = new AtomicInteger();
    HttpServer http =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    http.setExecutor(Thread::startVirtualThread);
    http.createContext(
        "/",
        exchange -> {
          try (exchange) {
            JsonNode request = ModelServer.JSON.readTree(exchange.getRequestBody());
            String how = request.at("/params/arguments/how").asText();
            Integer refusal = how.equals("pay") ? refusals.poll() : null;
            if (refusal != null || !request.has("id")) {
              exchange.sendResponseHeaders(requireNonNullElse(refusal, 202), -1);
              return;
            }
            if (how.equals("slow")) {
              slowArrived.countDown();
              slowMayEnd.join();
            }
            performed.add(how + request.at("/params/_meta").size());
            if (request.path("method").asText().equals("initialize")) {
              exchange.getResponseHeaders().set("Mcp-Session-Id", "s" + sessions.incrementAndGet());
            }
            exchange.sendResponseHeaders(200, 0);
            exchange
                .getResponseBody()
                .write(
                    ("{\"id\":"
                            + request.path("id")
                            + ",\"result\":{\"tools\":[{\"name\":\"do\"}],\"content\":[{\"text\":\""
                            + how
                            + "\"}]}}")
                        .getBytes(UTF_8));
          }
        });
    http.start();
    try (McpServer shop =
        McpServer.http(
            "shop", URI.create("http://localhost:" + http.getAddress().getPort()), Map.of())) {
      Session<String, String> session =
          session(new Chat(Chat.Adapter.DURABLE_CHAT, false, false), shop, _ -> {});
      CompletableFuture<String> other =
          CompletableFuture.supplyAsync(() -> call(shop, "slow"), Thread::startVirtualThread);
      slowArrived.await();
      refusals.addAll(List.of(404, 429));
      server.calls("do", "{\"how\":\"pay\"}").says("Paid").calls("do", "{\"how\":\"pay\"}");

      assertThat(get(session.ask("1", "Pay"))).isEqualTo("Paid");
      slowMayEnd.complete(true);

      assertThat(server.lastPrompt()).endsWith("tool: pay");
      assertThat(other.join()).isEqualTo("slow");
      assertThat(performed).containsOnlyOnce("pay1");
      assertThat(sessions).hasValue(2);
      refusals.add(502);
      assertThatThrownBy(() -> get(session.ask("2", "Pay")))
          .isInstanceOf(SessionException.Parked.class);
    } finally {
      http.stop(0);
    }
  }
}
