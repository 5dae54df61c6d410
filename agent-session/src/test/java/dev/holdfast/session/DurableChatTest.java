package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.holdfast.session.langchain4j.ToolPolicy;
import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.ReturnBehavior;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real OpenAI client, against a loopback server. */
class DurableChatTest {
  private static final AtomicInteger AGENTS = new AtomicInteger();
  private static final String FIVE = "{\"cents\":5}";

  private static TestNode node;
  private final ModelServer server = new ModelServer();
  private final Bank bank = new Bank();

  public static final class Bank {
    final List<String> keys = new CopyOnWriteArrayList<>();
    volatile Callable<?> afterPaying = () -> true;

    @Tool("Pays the customer")
    public String pay(
        @P(name = "cents", value = "The amount") int cents, InvocationParameters parameters)
        throws Exception {
      keys.add(DurableChat.idempotencyKey(parameters));
      afterPaying.call();
      return "payment " + keys.size() + " of " + cents;
    }

    @Tool(returnBehavior = ReturnBehavior.IMMEDIATE)
    public String handOver() {
      return "A person will answer";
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

  @AfterEach
  void stopServer() {
    server.close();
  }

  private DurableChat.Builder chat() {
    return DurableChat.builder(server.model()).tools(bank);
  }

  private static Session<String, String> session(Agent<String, String> agent) {
    return node.session("chat" + AGENTS.incrementAndGet(), agent);
  }

  @Test
  void theModelSeesEarlierTurnsAndEachMessageIsStoredOnce() {
    DurableChat chat = chat().systemMessage("Be brief").build();
    Session<String, String> session = session(chat);
    String request = "Please pay me the five cents that you owe me";
    server.calls("pay", FIVE).says("Paid").says("Welcome");
    assertThat(get(session.ask("1", request))).isEqualTo("Paid");
    assertThat(get(session.ask("2", "Thanks"))).isEqualTo("Welcome");

    assertThat(server.lastPrompt())
        .containsExactly(
            "system: Be brief",
            "user: " + request,
            "assistant: [pay]",
            "tool: payment 1 of 5",
            "assistant: Paid",
            "user: Thanks");
    assertThat(server.requests.get(0).path("tools").toString())
        .contains("cents")
        .doesNotContain("InvocationParameters");
    assertThat(chat.messages(get(session.state()))).hasSize(6);
    StringBuilder stored = new StringBuilder();
    node.store()
        .readEvents(
            session.id().streamId(),
            1,
            Long.MAX_VALUE,
            event -> stored.append(new String(event.payload(), UTF_8)));
    assertThat(stored).containsOnlyOnce("call_1").containsOnlyOnce(request);
    assertThat(
            node.<Optional<Divergence>>read(archive ->
                archive.check(
                    session.id(), AgentDefinition.of("any", String.class, String.class, chat))))
        .isEmpty();
    assertThat(server.requests).hasSize(3);
  }

  @Test
  void identicalCallsUnderOneCallIdAreSeparateEffects() {
    server.calls("pay", FIVE, FIVE).calls("pay", FIVE).says("Paid");
    get(session(chat().build()).ask("1", "Pay thrice"));
    assertThat(bank.keys).hasSize(3).doesNotHaveDuplicates();
    assertThat(server.lastPrompt())
        .containsSubsequence(
            "tool: payment 1 of 5", "tool: payment 2 of 5", "tool: payment 3 of 5");
  }

  @Test
  void streamedTokensAreProgress() {
    Session<String, String> session =
        session(DurableChat.builder(server.streamingModel()).tools(bank).build());
    List<String> tokens = new CopyOnWriteArrayList<>();
    TestNode.watch(
        session,
        progress -> {
          if (progress.kind() == Progress.Kind.TEXT) {
            tokens.add(progress.text());
          }
        });
    server.calls("pay", FIVE).says("It is paid");
    assertThat(get(session.ask("1", "Pay"))).isEqualTo("It is paid");
    TestNode.eventually(() -> tokens.size() == 3);
    assertThat(tokens).containsExactly("It ", "is ", "paid");
    assertThat(bank.keys).hasSize(1);
  }

  @Test
  void aCallWhoseResultWasNeverStoredIsSettledBeforeTheModelIsAskedAgain(@TempDir Path copy) {
    DurableChat chat = chat().build();
    Session<String, String> session = session(chat);
    // A copy taken inside the tool is what a process that died there leaves behind.
    bank.afterPaying = () -> node.store().backup(copy.resolve("store"), copied -> {});
    server.calls("pay", FIVE).says("Paid").says("Paid after the restart");
    get(session.ask("1", "Pay"));
    server.requests.clear();

    try (EmbeddedHoldfast restarted = EmbeddedHoldfast.start(copy.resolve("store"))) {
      Session<String, String> resumed =
          restarted
              .holdfast()
              .register(session.id().agent(), String.class, String.class, chat)
              .get("s");
      assertThatThrownBy(() -> get(resumed.ask("1", "Pay")))
          .isInstanceOf(SessionException.Parked.class);
      assertThatThrownBy(() -> get(resumed.ask("2", "Hello?")))
          .isInstanceOf(SessionException.Parked.class);
      assertThat(server.requests).isEmpty();
      Operations operations = restarted.holdfast().operations();
      PendingCall doubt =
          get(operations.read(archive -> archive.stateAt(resumed.id(), Long.MAX_VALUE)))
              .pending()
              .get(0);
      get(
          operations.resolve(
              resumed.id(), doubt.id(), new Resolution.Happened(Map.of("paid", 5)), "visitor-1"));

      assertThat(get(resumed.ask("1", "Pay"))).isEqualTo("Paid after the restart");
      assertThat(server.lastPrompt())
          .containsExactly(
              "user: Pay",
              "assistant: [pay]",
              "tool: An operator confirmed that this call succeeded. Its result: {\"paid\":5}");
      assertThat(bank.keys).containsExactly(doubt.key());
    }
  }

  @Test
  void aLostAnswerIsInDoubtAndFollowsTheToolsPolicy() {
    bank.afterPaying =
        () -> {
          throw new UncheckedIOException(new SocketTimeoutException());
        };
    server.calls("pay", FIVE).says("Paid");
    get(
        session(
                chat()
                    .policy(
                        "pay",
                        ToolPolicy.effect()
                            .whenInDoubt(InDoubt.askProvider(key -> Optional.of("found " + key))))
                    .build())
            .ask("1", "Pay"));
    assertThat(bank.keys).hasSize(1);
    assertThat(server.lastPrompt()).endsWith("tool: found " + bank.keys.get(0));
  }

  @Test
  void aToolThatTimesOutIsSentAgainUnderItsKey() {
    bank.afterPaying =
        () -> bank.keys.size() > 1 || new CountDownLatch(1).await(1, TimeUnit.MINUTES);
    server.calls("pay", FIVE).says("Paid");
    get(
        session(
                chat()
                    .defaultPolicy(
                        ToolPolicy.effect()
                            .withTimeout(Duration.ofMillis(300))
                            .whenInDoubt(InDoubt.sendAgain()))
                    .build())
            .ask("1", "Pay"));
    assertThat(bank.keys).hasSizeGreaterThan(1).containsOnly(bank.keys.get(0));
  }

  @Test
  void theModelIsToldOfFailuresBadArgumentsAndToolsThatDoNotExist() {
    bank.afterPaying =
        () -> {
          throw new IllegalStateException("No funds");
        };
    server.calls("pay", FIVE, "{\"cents\":\"many\"}").calls("steal", "{}").says("Sorry");
    DurableChat chat =
        chat().policy("pay", ToolPolicy.effect().cleanOn(IllegalStateException.class)).build();
    assertThat(get(session(chat).ask("1", "Pay"))).isEqualTo("Sorry");
    assertThat(server.lastPrompt())
        .contains("tool: No funds", "tool: There is no tool named steal")
        .anyMatch(line -> line.startsWith("tool: ") && line.contains("cents"));
    assertThat(bank.keys).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aToolThatNeedsApprovalRunsOnlyWithIt(boolean approved) {
    server.calls("pay", FIVE).says("Done");
    Session<String, String> session =
        session(chat().policy("pay", ToolPolicy.effect().withApproval()).build());
    CompletionStage<String> reply = session.ask("1", "Pay");
    node.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
    PendingCall pending = node.pending(session.id()).get(0);
    assertThat(pending.input().path("cents").asInt()).isEqualTo(5);
    assertThat(bank.keys).isEmpty();
    get(
        node.operations.answer(
            session.id(), pending.id(), new Approval(approved, "visitor-1", "")));
    get(reply);
    assertThat(bank.keys).hasSize(approved ? 1 : 0);
    assertThat(server.lastPrompt())
        .endsWith(approved ? "tool: payment 1 of 5" : "tool: pay was denied by visitor-1");
  }

  @Test
  void aProvidersToolsAreDurableAndItIsNotAskedOnReplay() {
    AtomicInteger asked = new AtomicInteger();
    DurableChat chat =
        DurableChat.builder(server.model())
            .policy("echo", ToolPolicy.readOnly())
            .toolProvider(request -> {
              asked.incrementAndGet();
              return new ToolProviderResult(
                  Map.of(
                      ToolSpecification.builder().name("echo").build(),
                      (call, memoryId) -> memoryId + call.arguments()));
            })
            .build();
    server.calls("echo", FIVE).says("Done");
    Session<String, String> session = session(chat);
    get(session.ask("1", "Echo"));
    assertThat(server.lastPrompt()).endsWith("tool: s" + FIVE);
    assertThat(
            node.<Optional<Divergence>>read(archive ->
                archive.check(
                    session.id(), AgentDefinition.of("any", String.class, String.class, chat))))
        .isEmpty();
    assertThat(asked).hasValue(1);
  }

  @Test
  void aWindowHoldsWholeExchanges() {
    Session<String, String> session = session(chat().window(1).build());
    server.says("Hello").calls("handOver", "{}").says("Yes");
    get(session.ask("1", "Hi"));
    assertThat(get(session.ask("2", "Help"))).isEqualTo("A person will answer");
    get(session.ask("3", "Soon?"));
    assertThat(server.lastPrompt())
        .containsExactly(
            "user: Help",
            "assistant: [handOver]",
            "tool: A person will answer",
            "assistant: A person will answer",
            "user: Soon?");
  }

  @Test
  void anExchangeThatFailsInsideATurnIsClosedBeforeTheNext() {
    DurableChat chat = chat().build();
    Session<String, String> session =
        session((turn, request) -> {
          try {
            return chat.run(turn, request);
          } catch (CallFailedException e) {
            return "The model is down";
          }
        });
    server.calls("pay", FIVE);
    assertThat(get(session.ask("1", "Pay"))).isEqualTo("The model is down");
    server.says("Hello");
    get(session.ask("2", "Hi"));
    assertThat(server.lastPrompt())
        .containsExactly(
            "user: Pay",
            "assistant: [pay]",
            "tool: payment 1 of 5",
            "assistant: (The turn ended here, before I could answer.)",
            "user: Hi");
  }

  @Test
  void aModelThatNeverAnswersAndAMisspeltPolicyAreClearErrors() {
    server.calls("pay", FIVE).calls("pay", FIVE);
    assertThatThrownBy(() -> get(session(chat().maxModelCalls(2).build()).ask("1", "Pay")))
        .hasMessageContaining("after 2 calls");
    assertThatThrownBy(() -> chat().policy("pya", ToolPolicy.effect()).build())
        .hasMessage("There is a policy for pya, but the tools are [handOver, pay]");
  }
}
