package dev.holdfast.plain;

import dev.holdfast.example.Payments;
import java.io.IOException;
import java.util.UUID;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.memory.MessageWindowChatMemory;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.tool.annotation.Tool;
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

  Support(ChatModel model, Payments payments) {
    this.payments = payments;
    ChatClient.Builder builder = ChatClient.builder(model).defaultSystem("You refund orders.");
    ChatMemory memory = MessageWindowChatMemory.builder().build();
    client = builder.defaultAdvisors(MessageChatMemoryAdvisor.builder(memory).build()).build();
  }

  @Tool(description = "Refunds an order")
  String refund(String order) throws IOException, InterruptedException {
    return payments.refund(order, UUID.randomUUID().toString());
  }

  @PostMapping("/chat/{customer}/{id}")
  String chat(@PathVariable String customer, @PathVariable String id, @RequestBody String message) {
    return answer(customer, message);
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
