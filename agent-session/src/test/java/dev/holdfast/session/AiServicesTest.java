package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.session.langchain4j.DurableAiServices;
import dev.holdfast.session.langchain4j.ToolPolicy;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.guardrail.InputGuardrail;
import dev.langchain4j.guardrail.InputGuardrailResult;
import dev.langchain4j.guardrail.OutputGuardrail;
import dev.langchain4j.guardrail.OutputGuardrailResult;
import dev.langchain4j.guardrail.ToolInputGuardrail;
import dev.langchain4j.guardrail.ToolInputGuardrailRequest;
import dev.langchain4j.guardrail.ToolInputGuardrailResult;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.rag.content.Content;
import dev.langchain4j.rag.content.ContentMetadata;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.Result;
import dev.langchain4j.service.SystemMessage;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.guardrail.ToolInputGuardrails;
import dev.langchain4j.service.tool.ToolProviderResult;
import dev.langchain4j.service.tool.ToolService;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The features of an {@code AiServices} interface, inside a turn. */
class AiServicesTest extends OnModelServer {
  private final DurableChatTest.Bank bank = new DurableChatTest.Bank();

  public record Decision(String verdict, int cents) {}

  public interface Support {
    @SystemMessage("You decide refunds")
    Result<Decision> decide(@MemoryId String customer, @UserMessage String request);

    String look(@UserMessage String question, @UserMessage ImageContent photo);

    String chat(String message);

    CompletableFuture<String> later(String message);
  }

  private AiServices<Support> support() {
    return DurableAiServices.create()
        .policy("pay", ToolPolicy.effect().withApproval())
        .builder(Support.class)
        .chatModel(server.model())
        .tools(bank)
        .chatMemoryProvider(DurableAiServices.SESSION_MEMORY);
  }

  @Test
  void structuredOutputRetrievalAndGuardrailsSurviveAResume() {
    AtomicInteger retrievals = new AtomicInteger();
    Support support =
        support()
            .contentRetriever(_ ->
                List.of(
                    Content.from(
                        TextSegment.from(
                            "Rule " + retrievals.incrementAndGet(),
                            dev.langchain4j.data.document.Metadata.from(Map.of("weight", 0.5))),
                        Map.of(ContentMetadata.SCORE, 0.9))))
            .outputGuardrails(
                new OutputGuardrail() {
                  @Override
                  public OutputGuardrailResult validate(AiMessage answer) {
                    return answer.text().contains("maybe")
                        ? reprompt("Unclear", "Say yes or no")
                        : success();
                  }
                })
            .executeToolsConcurrently()
            .build();
    Agent<String, String> agent =
        (_, request) -> {
          Result<Decision> result = support.decide("ann", request);
          Content source = result.sources().getFirst();
          return result.content()
              + " "
              + source.textSegment().text()
              + " "
              + source.metadata()
              + " "
              + result.toolExecutions().getFirst().result();
        };
    Session<String, String> session = session(agent);
    server
        .calls("pay", FIVE)
        .says("{\"verdict\":\"maybe\",\"cents\":5}")
        .says("{\"verdict\":\"yes\",\"cents\":5}");

    CompletionStage<String> reply = session.ask("1", "Refund me");
    node.approve(session.id());

    assertThat(get(reply))
        .isEqualTo("Decision[verdict=yes, cents=5] Rule 1 {SCORE=0.9} payment 1 of 5");
    assertThat(server.lastPrompt())
        .startsWith("system: You decide refunds")
        .endsWith("user: Say yes or no")
        .anyMatch(line -> line.contains("Rule 1") && line.contains("JSON format"));
    assertThat(get(session.state()).listNames()).containsExactly("chat/ann");
    node.assertReplays(session.id(), agent);
    assertThat(List.of(retrievals.get(), bank.keys.size(), server.requests.size()))
        .containsExactly(1, 1, 3);
  }

  @Test
  void anInputGuardrailsRefusalReachesTheTurnsCode() {
    Support support =
        support()
            .inputGuardrails(
                new InputGuardrail() {
                  @Override
                  public InputGuardrailResult validate(
                      dev.langchain4j.data.message.UserMessage message) {
                    return fatal("Not about orders");
                  }
                })
            .build();

    assertThatThrownBy(() -> get(session((_, request) -> support.chat(request)).ask("1", "Sing")))
        .hasMessageContaining("InputGuardrailException")
        .hasMessageContaining("Not about orders");
    assertThat(server.requests).isEmpty();
  }

  @Test
  void aUsersImageIsSentAndRemembered() {
    Support support = support().build();
    Session<String, String> session =
        session((_, request) ->
            request.equals("Look")
                ? support.look(request, ImageContent.from("QUJD", "image/png"))
                : support.chat(request));
    server.says("A dent").says("Yes");

    get(session.ask("1", "Look"));
    get(session.ask("2", "Sure?"));

    assertThat(server.lastPrompt())
        .containsExactly("user: Look<image>", "assistant: A dent", "user: Sure?");
  }

  @Test
  void anImmediateToolsValueIsTheResult() {
    Support support = support().build();
    server.calls("handOver", "{}");

    assertThat(get(session((_, request) -> support.chat(request)).ask("1", "Help")))
        .isEqualTo("A person will answer");
  }

  @Test
  void aServiceRunsInBranches() {
    Support support = support().build();
    server.says("{\"verdict\":\"no\"}").says("{\"verdict\":\"no\"}");
    Session<String, String> session =
        session((turn, request) ->
            turn.parallel(
                    Stream.of("ann", "bob")
                        .<Calls.Branch<String>>map(
                            name -> _ -> support.decide(name, request).content().verdict())
                        .toList())
                .toString());

    assertThat(get(session.ask("1", "Refund"))).isEqualTo("[no, no]");
    assertThat(get(session.state()).listNames()).containsExactly("chat/ann", "chat/bob");
  }

  @Test
  void whatCannotBeDurableIsRefusedByName() {
    Support support = support().build();

    assertThatThrownBy(() -> support.chat("Hi")).hasMessageContaining("runs no turn");
    assertThatThrownBy(
            () -> get(session((_, request) -> support.later(request).get()).ask("1", "Hi")))
        .hasMessageContaining("Return the value itself");
    assertThatThrownBy(() -> support().chatMemory(MessageWindowChatMemory.withMaxMessages(9)))
        .hasMessageContaining("SESSION_MEMORY");
    assertThatThrownBy(() -> support().compensateOnToolErrors(true))
        .hasMessageContaining("onFailure");
    assertThatThrownBy(() ->
            DurableAiServices.create()
                .policy("pya", ToolPolicy.effect())
                .builder(Support.class)
                .chatModel(server.model())
                .tools(bank)
                .build())
        .hasMessageContaining("policy for pya");
    assertThat(server.requests).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aResponseIsAStepsResult(boolean anthropic) {
    ChatModel model = LangChainModels.blocking(server, anthropic);
    Agent<String, String> agent =
        (turn, request) -> {
          ChatResponse response =
              turn.step(
                  "ask",
                  request,
                  ChatResponse.class,
                  text -> model.chat(dev.langchain4j.data.message.UserMessage.from(text)));
          turn.state().put("last", response);
          return response.aiMessage().toolExecutionRequests().getFirst().name()
              + " "
              + response.finishReason()
              + " "
              + response.tokenUsage().totalTokenCount()
              + " "
              + response.modelName();
        };
    Session<String, String> session = session(agent);
    server.calls("pay", FIVE);

    assertThat(get(session.ask("1", "Pay"))).isEqualTo("pay TOOL_EXECUTION 18 scripted");
    node.assertReplays(session.id(), agent);
  }

  public static final class NeverMoreThanFour implements ToolInputGuardrail {
    @Override
    public ToolInputGuardrailResult validate(ToolInputGuardrailRequest request) {
      return failure("Too much");
    }
  }

  public static final class Accounts {
    @Tool
    public String find(InvocationParameters parameters) {
      parameters.put("account", "A-7");
      return "Found";
    }

    @Tool
    public String pay(InvocationParameters parameters) {
      return "Paid to " + parameters.get("account");
    }

    @Tool
    @ToolInputGuardrails(NeverMoreThanFour.class)
    public String guarded() {
      return "It ran";
    }

    @Tool
    @SuppressWarnings("DoNotCallSuggester") // The model calls it.
    public String refuse() {
      throw new NotPerformedException("No funds");
    }
  }

  private Session<String, String> accounts() {
    AiServices<Support> builder =
        DurableAiServices.create()
            .policy("pay", ToolPolicy.effect().withApproval())
            .builder(Support.class)
            .chatModel(server.model())
            .chatMemoryProvider(DurableAiServices.SESSION_MEMORY)
            .toolProvider(_ -> new ToolProviderResult(ToolService.findTools(new Accounts())));
    var _ = builder.build();
    Support support = builder.build();
    return session((_, request) -> support.chat(request));
  }

  @Test
  void aProvidersToolsKeepTheirGuardrailsAndWhatTheySetSurvivesAResume() {
    Session<String, String> session = accounts();
    server.calls("guarded", "{}").calls("find", "{}").calls("pay", "{}").says("Done");

    CompletionStage<String> reply = session.ask("1", "Pay");
    node.approve(session.id());
    get(reply);

    assertThat(server.lastPrompt())
        .contains("tool: Found", "tool: Paid to A-7")
        .doesNotContain("tool: It ran");
  }

  @Test
  void aCallThatFailedInACancelledRoundIsNotRememberedAsMade() {
    Session<String, String> session = accounts();
    server
        .then(
            new ModelServer.Answer(
                "",
                List.of(
                    new ModelServer.Wanted("refuse", "{}"), new ModelServer.Wanted("pay", "{}")),
                ModelServer.End.WHOLE,
                false))
        .says("No");
    get(session.submit("1", "Pay"));
    node.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
    get(node.operations.cancel(session.id(), 1, "ops", ""));

    get(session.ask("2", "Well?"));

    assertThat(server.lastPrompt()).contains("tool: This call failed.");
  }
}
