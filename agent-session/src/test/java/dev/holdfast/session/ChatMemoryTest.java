package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.session.archive.DoneEffect;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.holdfast.session.langchain4j.ToolPolicy;
import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.io.IOException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the model is told of the tools that ran, through the real OpenAI client. */
class ChatMemoryTest extends OnSharedNode {
  private static final AtomicInteger AGENTS = new AtomicInteger();
  private static final String FIVE = "{\"cents\":5}";

  private final ModelServer server = new ModelServer();
  private final DurableChatTest.Bank bank = new DurableChatTest.Bank();

  public record RenamedBank(List<Integer> paid) {
    @Tool("Pays the customer")
    public boolean pay(@P(name = "amountCents", value = "The amount") Integer amount) {
      return paid.add(amount);
    }

    @Tool("Prints all statements")
    public String print() {
      paid.add(0);
      return "x".repeat(9 << 20);
    }
  }

  @AfterEach
  void stopServer() {
    server.close();
  }

  private DurableChat chat(Object tools, ToolPolicy policy) {
    return DurableChat.builder(server.model()).tools(tools).defaultPolicy(policy).build();
  }

  private static Session<String, String> session(Agent<String, String> agent) {
    return node.session("memory" + AGENTS.incrementAndGet(), agent);
  }

  private static void approve(SessionId id, String call) {
    eventually(() -> node.pending(id).stream().anyMatch(pending -> pending.id().equals(call)));
    get(node.operations.answer(id, call, new Approval(true, "ops", "")));
  }

  @Test
  void aToolIsRememberedWhenTheModelFailsAfterItButTheTurnsOwnChangesAreNot() {
    DurableChat chat = chat(bank, ToolPolicy.effect());
    Session<String, String> session =
        session((turn, request) -> {
          turn.state().put(request, true);
          return chat.run(turn, request);
        });
    server.calls("pay", FIVE);
    assertThatThrownBy(() -> get(session.ask("1", "Pay")))
        .hasMessageContaining("Nothing undid its effects 1.3 pay");
    assertThat(get(session.state()).keys()).isEmpty();

    server.says("It is paid already");
    get(session.ask("2", "Pay again"));
    assertThat(server.lastPrompt())
        .startsWith("user: Pay", "assistant: [pay]", "tool: payment 1 of 5")
        .endsWith("user: Pay again");
  }

  @Test
  void afterACancelTheModelAndTheNextApproverSeeWhatRan() {
    Session<String, String> session = session(chat(bank, ToolPolicy.effect().withApproval()));
    SessionId id = session.id();
    server.calls("pay", FIVE, "{\"cents\":6}").calls("pay", FIVE);
    get(session.submit("1", "Pay twice"));
    approve(id, "1.3");
    eventually(() -> node.pending(id).stream().anyMatch(call -> call.id().equals("1.5")));
    get(node.operations.cancel(id, 1, "ops", ""));
    get(session.submit("2", "Pay"));
    node.awaitStatus(id, SessionStatus.AWAITING_APPROVAL);

    assertThat(server.lastPrompt())
        .containsExactly(
            "user: Pay twice",
            "assistant: [pay, pay]",
            "tool: payment 1 of 5",
            "tool: The turn ended before this call gave a result.",
            "assistant: (The turn ended here, before I could answer.)",
            "user: Pay");
    assertThat(node.<List<DoneEffect>>read(archive -> archive.recentEffects(id, Set.of("pay"))))
        .singleElement()
        .satisfies(effect ->
            assertThat(effect.id() + " " + effect.input().asText()).isEqualTo("1.4 " + FIVE));
  }

  @Test
  void aRenamedParameterDivergesAndTheToolThatRanIsRememberedEvenThen() {
    RenamedBank renamed = new RenamedBank(new CopyOnWriteArrayList<>());
    AtomicReference<DurableChat> deployed =
        new AtomicReference<>(chat(bank, ToolPolicy.effect().withApproval()));
    Session<String, String> session = session((turn, request) -> deployed.get().run(turn, request));
    SessionId id = session.id();
    server.calls("pay", FIVE).calls("pay", FIVE).says("Hello");
    get(session.submit("1", "Pay twice"));
    approve(id, "1.3");
    eventually(() -> node.pending(id).stream().anyMatch(call -> call.id().equals("1.7")));
    node.awaitStatus(id, SessionStatus.AWAITING_APPROVAL);

    deployed.set(chat(renamed, ToolPolicy.effect().withApproval()));
    assertThat(get(node.operations.divergence(id)).orElseThrow().problem())
        .contains("approval pay", "unknown-parameters");
    approve(id, "1.7");
    node.awaitStatus(id, SessionStatus.DIVERGED);
    get(node.operations.cancel(id, 1, "ops", ""));
    get(session.ask("2", "Hi"));

    assertThat(renamed.paid).isEmpty();
    assertThat(server.lastPrompt()).contains("tool: payment 1 of 5");
  }

  @Test
  void aModelThatMisnamesAParameterIsToldAndNothingRuns() {
    RenamedBank renamed = new RenamedBank(new CopyOnWriteArrayList<>());
    server.calls("pay", FIVE).says("Sorry");
    get(session(chat(renamed, ToolPolicy.effect().withApproval())).ask("1", "Pay"));

    assertThat(renamed.paid).isEmpty();
    assertThat(server.lastPrompt())
        .endsWith("tool: The tool has no parameters [cents], and was not given [amountCents]");
  }

  @Test
  void aResultThatIsTooLargeIsStillASuccess() {
    RenamedBank printer = new RenamedBank(new CopyOnWriteArrayList<>());
    server.calls("print", "{}").says("Printed");
    get(session(chat(printer, ToolPolicy.effect())).ask("1", "Print"));

    assertThat(printer.paid).hasSize(1);
    assertThat(server.lastPrompt()).last().asString().contains("The call succeeded", "too large");
  }

  @Test
  void theTextSaysWhatTheOperatorFound() {
    bank.afterPaying =
        () -> {
          throw new IOException("Lost");
        };
    Map.of(
            new Resolution.Happened("See ticket 9"),
                "tool: An operator confirmed that this call succeeded. Its result: See ticket 9",
            new Resolution.Happened(null),
                "tool: An operator confirmed that this call succeeded. Its result is not known.",
            new Resolution.Failed("See ticket 9"),
                "tool: An operator found that this call failed, and had no effect. See ticket 9")
        .forEach((resolution, text) -> {
          Session<String, String> session = session(chat(bank, ToolPolicy.effect()));
          server.calls("pay", FIVE).says("Noted");
          assertThatThrownBy(() -> get(session.ask("1", "Pay")))
              .isInstanceOf(SessionException.Parked.class);
          get(node.operations.resolve(session.id(), "1.3", resolution, "ops"));
          get(session.ask("1", "Pay"));
          assertThat(server.lastPrompt()).endsWith(text);
        });
  }

  @Test
  void aReadOnlyToolIsNeverInDoubt() {
    server.calls("pay", FIVE).says("Sorry");
    // This tool throws when it is given no key.
    assertThat(get(session(chat(bank, ToolPolicy.readOnly())).ask("1", "Pay"))).isEqualTo("Sorry");
    assertThat(server.lastPrompt()).last().asString().contains("idempotency key");
  }

  @Test
  void anExceptionThatAnExecutorTurnsIntoTextIsInDoubt() throws NoSuchMethodException {
    bank.afterPaying =
        () -> {
          throw new IOException("Lost");
        };
    Method pay = DurableChatTest.Bank.class.getMethod("pay", int.class, InvocationParameters.class);
    ToolProviderResult tools =
        new ToolProviderResult(
            Map.of(
                dev.langchain4j.agent.tool.ToolSpecifications.toolSpecificationFrom(pay),
                new DefaultToolExecutor(bank, pay)));
    server.calls("pay", FIVE);

    assertThatThrownBy(() ->
            get(
                session(DurableChat.builder(server.model()).toolProvider(request -> tools).build())
                    .ask("1", "Pay")))
        .isInstanceOf(SessionException.Parked.class)
        .hasMessageContaining("propagateToolExecutionExceptions");
    assertThat(bank.keys).hasSize(1);
  }

  @Test
  void aCustomerWhoWritesDuringAnApprovalGetsAnAnswerThatIsRemembered() {
    Session<String, String> session =
        session(
            DurableChat.builder(server.model())
                .tools(bank)
                .defaultPolicy(ToolPolicy.effect().withApproval())
                .answerDuringApprovals()
                .build());
    server.calls("pay", FIVE).says("It awaits approval").says("Paid").says("Bye");
    CompletionStage<String> reply = session.ask("1", "Pay");
    assertThat(get(session.ask("2", "Any news?"))).isEqualTo("It awaits approval");
    assertThat(server.lastPrompt())
        .containsExactly(
            "user: Pay",
            "assistant: [pay]",
            "tool: This call has not run yet. The turn is waiting for an operator's approval.",
            "user: Any news?");
    node.approve(session.id());
    assertThat(get(reply)).isEqualTo("Paid");
    get(session.ask("3", "Thanks"));
    assertThat(server.lastPrompt())
        .endsWith(
            "tool: payment 1 of 5",
            "assistant: Paid",
            "user: Any news?",
            "assistant: It awaits approval",
            "user: Thanks");
  }

  @Test
  void anApprovalThatExpiresIsToldToTheModel() {
    Session<String, String> session =
        session(chat(bank, ToolPolicy.effect().withApproval(Duration.ofMillis(20))));
    server.calls("pay", FIVE).says("Sorry");
    assertThat(get(session.ask("1", "Pay"))).isEqualTo("Sorry");
    assertThat(server.lastPrompt()).endsWith("tool: pay was not answered in time");
  }

  @Test
  void aChatInABranchAsksAnAgentAsItsTool() {
    Sessions<String, String> experts =
        node.agent("expert", (turn, question) -> turn.sessionId().name() + " asked " + question);
    DurableChat chat =
        DurableChat.builder(server.model()).agentTool("expert", "Knows all", experts).build();
    Session<String, String> session =
        node.session(
            "asking",
            (turn, request) ->
                turn.race(
                    List.<Calls.Branch<String>>of(
                        calls -> chat.run(calls, request),
                        calls -> calls.awaitSignal("stop", String.class))));
    server.calls("expert", "{\"request\":\"why\"}").says("Because");
    assertThat(get(session.ask("1", "Why?"))).isEqualTo("Because");
    assertThat(server.lastPrompt()).endsWith("tool: asking/s asked why");
    assertThat(chat.messages(get(session.state()))).hasSize(4);
  }
}
