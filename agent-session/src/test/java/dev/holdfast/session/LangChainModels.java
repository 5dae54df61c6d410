package dev.holdfast.session;

import static java.util.Objects.requireNonNullElse;

import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.langchain4j.DurableAiServices;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.holdfast.session.langchain4j.McpTools;
import dev.holdfast.session.langchain4j.ModelHttpClient;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.TokenStream;
import dev.langchain4j.service.tool.ToolArgumentsErrorHandler;
import dev.langchain4j.service.tool.ToolExecutionErrorHandler;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/** LangChain4j's real clients, and chats on them. */
final class LangChainModels {
  public interface Assistant {
    String chat(String message);

    TokenStream stream(String message);
  }

  private LangChainModels() {}

  static ChatModel blocking(ModelServer server, boolean anthropic) {
    return anthropic
        ? AnthropicChatModel.builder()
            .baseUrl(server.url())
            .apiKey("none")
            .modelName("scripted")
            .maxRetries(0)
            .httpClientBuilder(new ModelHttpClient())
            .returnThinking(true)
            .build()
        : OpenAiChatModel.builder()
            .baseUrl(server.url())
            .apiKey("none")
            .modelName("scripted")
            .maxRetries(0)
            .httpClientBuilder(new ModelHttpClient())
            .returnThinking(true)
            .sendThinking(true)
            .build();
  }

  static StreamingChatModel streaming(ModelServer server, boolean anthropic) {
    return anthropic
        ? AnthropicStreamingChatModel.builder()
            .baseUrl(server.url())
            .apiKey("none")
            .modelName("scripted")
            .httpClientBuilder(new ModelHttpClient())
            .returnThinking(true)
            .build()
        : OpenAiStreamingChatModel.builder()
            .baseUrl(server.url())
            .apiKey("none")
            .modelName("scripted")
            .httpClientBuilder(new ModelHttpClient())
            .returnThinking(true)
            .sendThinking(true)
            .build();
  }

  static Agent<String, String> durableChat(Chat chat, Chat.Parts parts) {
    DurableChat.Builder builder =
        chat.streams()
            ? DurableChat.builder(streaming(parts.server(), chat.anthropic()))
            : DurableChat.builder(blocking(parts.server(), chat.anthropic()));
    parts.options().accept(builder);
    return builder.toolProvider(tools(parts)).systemMessage(parts.system()).build();
  }

  static Agent<String, String> aiServices(Chat chat, Chat.Parts parts) {
    DurableAiServices durable = DurableAiServices.create();
    parts.options().accept(durable);
    UnaryOperator<String> service =
        service(
            chat,
            parts,
            durable.builder(Assistant.class).chatMemoryProvider(DurableAiServices.SESSION_MEMORY));
    return (_, request) -> service.apply(request);
  }

  static UnaryOperator<String> withoutHoldfast(Chat chat, Chat.Parts parts) {
    return service(
        chat,
        parts,
        AiServices.builder(Assistant.class)
            .chatMemory(
                dev.langchain4j.memory.chat.MessageWindowChatMemory.withMaxMessages(10_000)));
  }

  private static UnaryOperator<String> service(
      Chat chat, Chat.Parts parts, AiServices<Assistant> builder) {
    builder
        .toolProvider(tools(parts))
        .systemMessage(parts.system())
        .toolExecutionErrorHandler(ToolExecutionErrorHandler.sendExceptionMessageToLlm())
        .toolArgumentsErrorHandler(ToolArgumentsErrorHandler.sendExceptionMessageToLlm());
    if (!chat.streams()) {
      return builder.chatModel(blocking(parts.server(), chat.anthropic())).build()::chat;
    }
    Assistant assistant =
        builder.streamingChatModel(streaming(parts.server(), chat.anthropic())).build();
    return request -> {
      CompletableFuture<String> reply = new CompletableFuture<>();
      assistant.stream(request)
          .onCompleteResponse(
              response -> reply.complete(requireNonNullElse(response.aiMessage().text(), "")))
          .onError(reply::completeExceptionally)
          .start();
      return Futures.join(reply);
    };
  }

  private static ToolProvider tools(Chat.Parts parts) {
    if (parts.mcp() != null) {
      return new McpTools(parts.mcp());
    }
    ToolProviderResult.Builder tools = ToolProviderResult.builder();
    parts
        .tools()
        .forEach(tool ->
            tools.add(
                ToolSpecification.builder()
                    .name(tool.name())
                    .description("A tool")
                    .parameters(JsonObjectSchema.builder().build())
                    .build(),
                (call, _) -> tool.run().apply(call.arguments())));
    ToolProviderResult all = tools.build();
    return _ -> all;
  }
}
