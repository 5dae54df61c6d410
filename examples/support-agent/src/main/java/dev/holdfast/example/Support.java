package dev.holdfast.example;

import dev.holdfast.session.Agent;
import dev.holdfast.session.CurrentCall;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.springai.DurableChatClient;
import dev.holdfast.session.springai.ToolPolicy;
import java.io.IOException;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** The agent, its tool and its endpoint. */
@RestController
@SuppressWarnings(
    "removal") // Spring AI 2.1 deprecates the memory types that most applications have.
public class Support {
  private final ChatClient client;
  private final Payments payments;
  private final Sessions<String, String> sessions;

  Support(ChatModel model, Payments payments, Holdfast holdfast) {
    this.payments = payments;
    sessions = holdfast.sessions("supportAgent", String.class, String.class);
    ChatClient.Builder builder = ChatClient.builder(model).defaultSystem("You refund orders.");
    ToolPolicy resend = ToolPolicy.effect().whenInDoubt(InDoubt.sendAgain());
    DurableChatClient.create().policy("refund", resend).applyTo(builder);
    ChatMemory memory = DurableChatClient.sessionMemory();
    client = builder.defaultAdvisors(MessageChatMemoryAdvisor.builder(memory).build()).build();
  }

  @Tool(description = "Refunds an order")
  String refund(String order) throws IOException, InterruptedException {
    return payments.refund(order, CurrentCall.idempotencyKey());
  }

  @PostMapping("/chat/{customer}/{id}")
  String chat(@PathVariable String customer, @PathVariable String id, @RequestBody String message) {
    return sessions.get(customer).ask(id, message).toCompletableFuture().join();
  }

  @Bean
  Agent<String, String> supportAgent() {
    return (turn, message) -> answer(turn.sessionId().name(), message);
  }

  private String answer(String customer, String message) {
    return String.valueOf(
        client
            .prompt(message)
            .tools(this)
            .advisors(advisors -> advisors.param(ChatMemory.CONVERSATION_ID, customer))
            .call()
            .content());
  }
}
