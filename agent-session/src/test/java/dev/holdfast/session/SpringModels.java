package dev.holdfast.session;

import static java.util.Objects.requireNonNullElse;

import dev.holdfast.session.springai.DurableChatClient;
import dev.holdfast.session.springai.McpTools;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.springframework.ai.anthropic.AnthropicChatModel;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.client.advisor.ToolCallingAdvisor;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.ai.tool.definition.DefaultToolDefinition;
import org.springframework.ai.tool.definition.ToolDefinition;

/** Spring AI's real clients, and chats on them. */
@SuppressWarnings("removal") // Applications have these memory types.
final class SpringModels {
  private SpringModels() {}

  static ChatModel model(ModelServer server, boolean anthropic) {
    return anthropic
        ? AnthropicChatModel.builder()
            .options(
                AnthropicChatOptions.builder()
                    .baseUrl(server.url())
                    .apiKey("none")
                    .model("scripted")
                    .maxRetries(0)
                    .build())
            .build()
        : OpenAiChatModel.builder()
            .options(
                OpenAiChatOptions.builder()
                    .baseUrl(server.url())
                    .apiKey("none")
                    .model("scripted")
                    .maxRetries(0)
                    .build())
            .build();
  }

  static Agent<String, String> chatClient(Chat chat, Chat.Parts parts) {
    DurableChatClient durable = DurableChatClient.create();
    parts.options().accept(durable);
    UnaryOperator<String> client =
        client(
            chat,
            parts,
            durable.applyTo(ChatClient.builder(model(parts.server(), chat.anthropic()))),
            DurableChatClient.sessionMemory());
    return (_, request) -> client.apply(request);
  }

  static UnaryOperator<String> withoutHoldfast(Chat chat, Chat.Parts parts) {
    return client(
        chat,
        parts,
        ChatClient.builder(model(parts.server(), chat.anthropic())),
        org.springframework.ai.chat.memory.MessageWindowChatMemory.builder()
            .maxMessages(10_000)
            .build());
  }

  private static UnaryOperator<String> client(
      Chat chat,
      Chat.Parts parts,
      ChatClient.Builder builder,
      org.springframework.ai.chat.memory.ChatMemory memory) {
    ToolCallbackProvider tools =
        parts.mcp() != null
            ? new McpTools(parts.mcp())
            : ToolCallbackProvider.from(
                parts.tools().stream().map(Callback::new).toArray(ToolCallback[]::new));
    // A streaming chat has its memory inside the tool loop, so that both places are tried.
    int order = ToolCallingAdvisor.DEFAULT_ORDER + (chat.streams() ? 1 : -1);
    ChatClient client =
        builder
            .defaultSystem(parts.system())
            .defaultTools(tools)
            .defaultAdvisors(MessageChatMemoryAdvisor.builder(memory).order(order).build())
            .build();
    return request -> {
      var prompt =
          client
              .prompt()
              .user(request)
              .advisors(advisors ->
                  advisors.param(
                      org.springframework.ai.chat.memory.ChatMemory.CONVERSATION_ID, "default"));
      return requireNonNullElse(
          chat.streams()
              ? prompt.stream().content().collect(Collectors.joining()).block()
              : prompt.call().content(),
          "");
    };
  }

  private record Callback(TestTool tool) implements ToolCallback {
    @Override
    public ToolDefinition getToolDefinition() {
      return new DefaultToolDefinition(
          tool.name(), "A tool", "{\"type\":\"object\",\"properties\":{}}");
    }

    @Override
    public String call(String arguments) {
      return tool.run().apply(arguments);
    }
  }
}
