package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.invocation.InvocationParameters;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A receiver pays and its answer is lost, in many ways, under real clients, for each kind of agent.
 */
class LostAnswerTest {
  private static final List<String> KINDS = List.of("plain", "saga", "chat");
  private static final Duration LONG = Duration.ofSeconds(60);
  private static final Duration SILENCE = Duration.ofSeconds(2);
  private static final AtomicInteger AGENTS = new AtomicInteger();
  private static final ObjectMapper JSON = new ObjectMapper();
  private static TestNode node;

  private final List<String> released = new CopyOnWriteArrayList<>();

  private interface Payment {
    String pay(String fault, String order, String key, Duration timeout) throws Exception;
  }

  public record Bank(Calls.Tool<String, String> tool) {
    @Tool("Pays an order")
    public String pay(
        @P(name = "order", value = "The order") String order, InvocationParameters parameters)
        throws Exception {
      return tool.run(order, DurableChat.idempotencyKey(parameters));
    }
  }

  @BeforeAll
  static void start(@TempDir Path folder) {
    node = new TestNode(Backend.H2.create(folder));
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdk-1.1", "jdk-2", "okhttp", "apache", "rest-client", "web-client"})
  @Tag("long")
  void overHttp(String name) throws IOException {
    try (FaultyReceiver receiver = new FaultyReceiver()) {
      Payment payment = http(name, receiver);
      check(
          name.equals("jdk-2") ? FaultyReceiver.HTTP_2_FAULTS : FaultyReceiver.HTTP_1_FAULTS,
          List.of("refused", "400"),
          payment,
          () -> receiver.paid);
    }
  }

  @Test
  void overGrpc() throws IOException {
    try (GrpcPayments bank = new GrpcPayments()) {
      check(
          GrpcPayments.FAULTS,
          List.of("refused", "400"),
          (fault, order, key, timeout) ->
              GrpcPayments.pay(
                  fault.equals("refused") ? closedPort() : bank.port(), fault, order, timeout),
          () -> bank.paid);
    }
  }

  @Test
  void overJdbc() {
    Assumptions.assumeTrue(Backend.available().contains(Backend.POSTGRESQL));
    JdbcPayments bank = new JdbcPayments(Backend.POSTGRESQL.create(Path.of("unused")));
    check(
        JdbcPayments.FAULTS,
        List.of("refused"),
        (fault, order, key, timeout) ->
            fault.equals("refused")
                ? bank.payAt(closedPort(), order, timeout)
                : bank.pay(fault, order, timeout),
        bank::paid);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdk-1.1", "okhttp", "rest-client", "web-client"})
  void aRetryAfterHeaderSetsTheBackOff(String name) throws IOException {
    try (FaultyReceiver receiver = new FaultyReceiver()) {
      Session<String, String> session =
          session("plain", (order, key) -> http(name, receiver).pay("429", order, key, LONG));
      Instant asked = Instant.now();
      get(session.submit("r", "order"));
      node.awaitStatus(session.id(), SessionStatus.WAITING);
      assertThat(node.pending(session.id()).get(0).deadline())
          .isBetween(asked.plusSeconds(599), Instant.now().plusSeconds(601));
    }
  }

  @Test
  void anotherSessionThatDoesNotAnswerInTimeMayStillPay(@TempDir Path folder) {
    CompletableFuture<String> slow = new CompletableFuture<>();
    try (TestNode impatient =
        new TestNode(Backend.H2.create(folder), "holdfast.sessions.ask-timeout = 200ms")) {
      Session<String, String> payer =
          impatient.session(
              "payer",
              (turn, order) ->
                  turn.effect("pay", order, String.class, (input, key) -> slow.join()));
      Session<String, String> caller =
          session("plain", (order, key) -> payer.ask(key, order).toCompletableFuture().join());
      assertThatThrownBy(() -> get(caller.ask("r", "order")))
          .isInstanceOf(SessionException.Parked.class)
          .hasMessageContaining("Unanswered");
      slow.complete("paid");
    }
  }

  private static Payment http(String name, FaultyReceiver receiver) {
    return (fault, order, key, timeout) -> {
      URI url =
          URI.create(
              "http://127.0.0.1:"
                  + (fault.equals("refused") ? closedPort() : receiver.port())
                  + "/"
                  + fault
                  + "/"
                  + order);
      return JSON.readTree(RealClients.named(name).post(url, key, timeout)).required("id").asText();
    };
  }

  /** Below the ports of outgoing connections, so that a client cannot connect to itself. */
  private static int closedPort() {
    return dev.holdfast.session.cluster.LocalCluster.freePorts(1).get(0);
  }

  private void check(
      List<String> faults, List<String> refusals, Payment payment, Supplier<List<String>> paid) {
    run(List.of("200"), payment)
        .forEach((order, reply) -> {
          assertThat(get(reply)).isEqualTo("paid");
          assertThat(paid.get()).containsOnlyOnce(order);
        });

    run(faults, payment)
        .forEach((order, reply) -> {
          assertThatThrownBy(() -> get(reply), order).isInstanceOf(SessionException.Parked.class);
          eventually(() -> paid.get().contains(order));
          assertThat(paid.get()).containsOnlyOnce(order);
        });
    assertThat(released).isEmpty();

    run(refusals, payment)
        .forEach((order, reply) -> {
          assertThatThrownBy(() -> get(reply), order)
              .isInstanceOf(SessionException.TurnFailed.class);
          assertThat(paid.get()).doesNotContain(order);
        });
    assertThat(released).hasSameSizeAs(refusals);

    // Without the protection: a tool that calls every exception clean.
    String fault = faults.get(1);
    Payment careless =
        (how, order, key, timeout) -> {
          try {
            return payment.pay(fault, order, key, timeout);
          } catch (Exception e) {
            throw new NotPerformedException("No answer", e);
          }
        };
    run(List.of("careless"), careless)
        .forEach((order, reply) -> {
          assertThatThrownBy(() -> get(reply)).isInstanceOf(SessionException.TurnFailed.class);
          assertThat(Collections.frequency(paid.get(), order)).isEqualTo(2);
        });
  }

  /** The replies by order, of one session for each fault and kind of agent. */
  private Map<String, CompletionStage<String>> run(List<String> faults, Payment payment) {
    Map<String, CompletionStage<String>> replies = new LinkedHashMap<>();
    for (String fault : faults) {
      for (String kind : KINDS) {
        Session<String, String> session =
            session(
                kind,
                (order, key) ->
                    payment.pay(fault, order, key, fault.equals("silence") ? SILENCE : LONG));
        replies.put(kind + "-" + fault, session.ask("r", kind + "-" + fault));
      }
    }
    return replies;
  }

  /** Each kind tries a payment that has failed once more. */
  private Session<String, String> session(String kind, Calls.Tool<String, String> tool) {
    Call<String> pay = Call.of("pay", String.class).withRetries(2, Duration.ZERO);
    Agent<String, String> agent =
        switch (kind) {
          case "plain" -> (turn, order) -> turn.effect(pay, order, tool);
          case "saga" ->
              (turn, order) -> {
                turn.effect("hold", order, String.class, (input, key) -> "held");
                turn.onFailure("release", order, (input, key) -> released.add(input));
                return turn.effect(pay, order, tool);
              };
          default ->
              DurableChat.builder(new ScriptedModel(LostAnswerTest::payUntilPaid))
                  .tools(new Bank(tool))
                  .maxModelCalls(2)
                  .build();
        };
    return node.session("matrix" + AGENTS.incrementAndGet(), agent);
  }

  private static AiMessage payUntilPaid(List<ChatMessage> messages) {
    return messages.getLast() instanceof ToolExecutionResultMessage result
            && result.text().equals("paid")
        ? AiMessage.from("paid")
        : ScriptedModel.call(
            "pay", "{\"order\":\"" + ((UserMessage) messages.get(0)).singleText() + "\"}");
  }
}
