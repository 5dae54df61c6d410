package dev.holdfast.benchmarks.sessions;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Agent;
import dev.holdfast.session.langchain4j.DurableAiServices;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.holdfast.session.springai.DurableChatClient;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.model.Generation;

/**
 * One chat in each way that it can be written, with default settings. Each model answers at once.
 */
public final class Chats {
  /** By name. Each is made from what its model is to say. */
  public static final Map<String, Function<Supplier<String>, Agent<String, String>>> ALL =
      new TreeMap<>(
          Map.of(
              "conversation",
              Chats::plain,
              "durable-chat",
              Chats::durableChat,
              "ai-services",
              Chats::aiServices,
              "chat-client",
              Chats::chatClient));

  /** Public, since LangChain4j makes a proxy of it. */
  public interface Assistant {
    String chat(String message);
  }

  private Chats() {}

  /** Its step is passed the whole history, and reads the end. */
  private static Agent<String, String> plain(Supplier<String> answers) {
    return (turn, request) -> {
      turn.state().append("chat", request);
      String answer =
          turn.step(
              "model",
              turn.state().list("chat", String.class),
              String.class,
              history -> history.getLast().isEmpty() ? "" : answers.get());
      turn.state().append("chat", answer);
      return answer;
    };
  }

  private static Agent<String, String> durableChat(Supplier<String> answers) {
    return DurableChat.builder(model(answers)).build();
  }

  private static Agent<String, String> aiServices(Supplier<String> answers) {
    Assistant assistant =
        DurableAiServices.create()
            .builder(Assistant.class)
            .chatModel(model(answers))
            .chatMemoryProvider(DurableAiServices.SESSION_MEMORY)
            .build();
    return (_, request) -> assistant.chat(request);
  }

  @SuppressWarnings("removal") // Applications have these memory types.
  private static Agent<String, String> chatClient(Supplier<String> answers) {
    ChatClient client =
        DurableChatClient.create()
            .applyTo(
                ChatClient.builder(_ ->
                    new org.springframework.ai.chat.model.ChatResponse(
                        List.of(new Generation(new AssistantMessage(answers.get()))))))
            .defaultAdvisors(
                MessageChatMemoryAdvisor.builder(DurableChatClient.sessionMemory()).build())
            .defaultAdvisors(advisors ->
                advisors.param(
                    org.springframework.ai.chat.memory.ChatMemory.CONVERSATION_ID, "default"))
            .build();
    return (_, request) -> requireNonNull(client.prompt(request).call().content());
  }

  private static ChatModel model(Supplier<String> answers) {
    return new ChatModel() {
      @Override
      public ChatResponse doChat(ChatRequest request) {
        return ChatResponse.builder().aiMessage(AiMessage.from(answers.get())).build();
      }
    };
  }
}
