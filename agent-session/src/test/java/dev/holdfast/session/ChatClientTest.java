package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.session.springai.DurableChatClient;
import dev.holdfast.session.springai.ToolPolicy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.client.advisor.SafeGuardAdvisor;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.util.MimeTypeUtils;

/** The features of a Spring AI chat client, inside a turn. */
@SuppressWarnings("removal") // Applications have these memory types.
class ChatClientTest extends OnModelServer {
  public record Decision(String verdict, int cents) {}

  public final class Bank {
    @Tool(description = "Pays the customer")
    public String pay(Integer cents, ToolContext context) {
      keys.add(CurrentCall.idempotencyKey());
      return context.getContext().get("branch") + " paid " + cents;
    }

    @Tool(description = "Pays, and cannot read the bank's answer")
    public String garble() {
      keys.add(CurrentCall.idempotencyKey());
      return tools.jackson.databind.json.JsonMapper.shared().readValue("<html>", String.class);
    }
  }

  private ChatClient client(
      ToolPolicy policy, org.springframework.ai.chat.memory.ChatMemory memory) {
    return DurableChatClient.create()
        .policy("pay", policy)
        .applyTo(ChatClient.builder(SpringModels.model(server, false)))
        .defaultTools(new Bank())
        .defaultToolContext(Map.of("branch", "Oslo"))
        .defaultAdvisors(
            MessageChatMemoryAdvisor.builder(memory).build(),
            new SafeGuardAdvisor(List.of("password")))
        .defaultAdvisors(advisors ->
            advisors.param(
                org.springframework.ai.chat.memory.ChatMemory.CONVERSATION_ID, "default"))
        .build();
  }

  private ChatClient client() {
    return client(ToolPolicy.effect(), DurableChatClient.sessionMemory());
  }

  @Test
  void structuredOutputImagesAndAdvisorsSurviveAResume() {
    ChatClient client =
        client(ToolPolicy.effect().withApproval(), DurableChatClient.sessionMemory());
    Agent<String, String> agent =
        (_, request) ->
            request.equals("Look")
                ? String.valueOf(
                    client
                        .prompt()
                        .user(user ->
                            user.text(request)
                                .media(
                                    MimeTypeUtils.IMAGE_PNG,
                                    new ByteArrayResource(new byte[] {1, 2})))
                        .call()
                        .entity(Decision.class))
                : client.prompt(request).call().content();
    Session<String, String> session = session(agent);
    server.calls("pay", "{\"cents\":5}").says("{\"verdict\":\"yes\",\"cents\":5}").says("Yes");

    CompletionStage<String> reply = session.ask("1", "Look");
    node.approve(session.id());

    assertThat(get(reply)).isEqualTo("Decision[verdict=yes, cents=5]");
    assertThat(server.lastPrompt()).endsWith("tool: \"Oslo paid 5\"");
    assertThat(get(session.ask("2", "Sure?"))).isEqualTo("Yes");
    assertThat(server.lastPrompt()).startsWith("user: Look<image>");
    assertThat(get(session.ask("3", "Your password?"))).contains("sensitive");
    node.assertReplays(session.id(), agent);
    assertThat(List.of(keys.size(), server.requests.size())).containsExactly(1, 3);
  }

  @Test
  void argumentsThatDoNotBindAreToldButTheSameExceptionFromAToolIsInDoubt() {
    ChatClient client = client();
    server.calls("pay", "{\"cents\":\"many\"}", "{\"amount\":5}", "{\"ce").calls("garble", "{}");

    assertThatThrownBy(() ->
            get(session((_, request) -> client.prompt(request).call().content()).ask("1", "Pay")))
        .isInstanceOf(SessionException.Parked.class)
        .hasMessageContaining("garble");
    assertThat(server.lastPrompt())
        .contains(
            "tool: The tool has no parameters [amount], and was not given [cents]",
            "tool: The arguments are not a JSON object")
        .anyMatch(line -> line.startsWith("tool: ") && line.contains("many"));
    assertThat(keys).hasSize(1);
  }

  @Test
  void whatCannotBeDurableIsRefusedByName() {
    ChatClient foreign =
        client(
            ToolPolicy.effect(),
            org.springframework.ai.chat.memory.MessageWindowChatMemory.builder().build());

    assertThatThrownBy(() -> client().prompt("Hi").call().content())
        .hasMessageContaining("runs no turn");
    assertThatThrownBy(() ->
            get(session((_, request) -> foreign.prompt(request).call().content()).ask("1", "Hi")))
        .hasMessageContaining("sessionMemory()");
    assertThat(server.requests).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aResponseIsAStepsResult(boolean anthropic) {
    ChatModel model = SpringModels.model(server, anthropic);
    Agent<String, String> agent =
        (turn, request) -> {
          ChatResponse response =
              turn.step("ask", request, ChatResponse.class, text -> model.call(new Prompt(text)));
          turn.state().put("last", response);
          return response.getResult().getOutput().getText()
              + " "
              + response.getMetadata().getUsage().getTotalTokens()
              + " "
              + response.getMetadata().getModel();
        };
    Session<String, String> session = session(agent);
    server.says("Hello");

    assertThat(get(session.ask("1", "Hi"))).isEqualTo("Hello 18 scripted");
    node.assertReplays(session.id(), agent);
  }
}
