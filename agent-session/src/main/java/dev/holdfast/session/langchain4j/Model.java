package dev.holdfast.session.langchain4j;

import static java.util.Objects.requireNonNullElse;

import dev.holdfast.session.Calls;
import dev.holdfast.session.ModelUse;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.Prompts;
import dev.holdfast.session.internal.turn.Attempt;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.FinishReason;
import dev.langchain4j.model.output.TokenUsage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Consumer;

/** A model, streaming or not, as it is called inside a step. */
record Model(Client client, ModelProvider provider, ChatRequestParameters defaults) {
  /** Sends one request. */
  @FunctionalInterface
  interface Client {
    ChatResponse chat(ChatRequest request, Consumer<String> tokens) throws Exception;
  }

  static Model of(ChatModel model) {
    return new Model(
        (request, _) -> model.chat(request),
        requireNonNullElse(model.provider(), ModelProvider.OTHER),
        model.defaultRequestParameters());
  }

  static Model of(StreamingChatModel model) {
    return new Model(
        (request, tokens) -> StreamedAnswer.of(model, request, tokens),
        requireNonNullElse(model.provider(), ModelProvider.OTHER),
        model.defaultRequestParameters());
  }

  /** Gives a whole answer, or throws. */
  ChatResponse ask(Calls turn, ChatRequest request, ChatOptions options) throws Exception {
    Attempt.current()
        .ifPresent(attempt ->
            attempt.callsModel(
                provider == ModelProvider.OTHER
                    ? ""
                    : provider.name().toLowerCase(Locale.ROOT).replace("open_ai", "openai"),
                defaults == null ? "" : requireNonNullElse(defaults.modelName(), "")));
    Map<String, String> realNames = new HashMap<>();
    List<ToolSpecification> offered = new ArrayList<>();
    for (ToolSpecification tool : request.toolSpecifications()) {
      String name = Prompts.offeredName(tool.name());
      realNames.put(name, tool.name());
      offered.add(name.equals(tool.name()) ? tool : tool.toBuilder().name(name).build());
    }
    ChatRequestParameters parameters =
        offered.equals(request.toolSpecifications())
            ? request.parameters()
            : request
                .parameters()
                .overrideWith(ChatRequestParameters.builder().toolSpecifications(offered).build());
    ChatResponse response =
        Prompts.send(
            request.messages(),
            ChatMessages.DIALECT,
            options.budget(),
            messages ->
                client.chat(
                    ChatRequest.builder()
                        .messages(sendable(messages))
                        .parameters(parameters)
                        .build(),
                    turn::progress));
    TokenUsage usage = requireNonNullElse(response.tokenUsage(), new TokenUsage());
    FinishReason finish = response.finishReason();
    if (finish != null || response.tokenUsage() != null) {
      Prompts.check(
          new ModelUse(
              requireNonNullElse(response.modelName(), ""),
              requireNonNullElse(usage.inputTokenCount(), 0),
              requireNonNullElse(usage.outputTokenCount(), 0),
              Objects.toString(finish, "").toLowerCase(Locale.ROOT)),
          finish == FinishReason.LENGTH || finish == FinishReason.CONTENT_FILTER,
          response.aiMessage().hasToolExecutionRequests(),
          options);
    }
    return response.toBuilder()
        .aiMessage(
            ChatMessages.withCalls(
                response.aiMessage(),
                call ->
                    call.toBuilder()
                        .name(realNames.getOrDefault(call.name(), call.name()))
                        .build()))
        .build();
  }

  /**
   * Only Anthropic's client is known to take media in a result. For the others it follows the
   * results, as a user's message.
   */
  private List<ChatMessage> sendable(List<ChatMessage> messages) {
    List<ChatMessage> sendable = new ArrayList<>(messages.size());
    List<Content> media = new ArrayList<>();
    for (ChatMessage message : messages) {
      if (!(message instanceof ToolExecutionResultMessage)) {
        addMedia(media, sendable);
      }
      sendable.add(
          switch (message) {
            case AiMessage answer when answer.hasToolExecutionRequests() ->
                ChatMessages.withCalls(
                    answer,
                    call -> call.toBuilder().name(Prompts.offeredName(call.name())).build());
            case ToolExecutionResultMessage result
                when provider != ModelProvider.ANTHROPIC && !result.hasSingleText() ->
                asText(result, media);
            default -> message;
          });
    }
    addMedia(media, sendable);
    return sendable;
  }

  private static ChatMessage asText(ToolExecutionResultMessage result, List<Content> media) {
    StringJoiner text = new StringJoiner("\n");
    for (Content part : result.contents()) {
      if (part instanceof TextContent words) {
        text.add(words.text());
      } else {
        text.add("(See the attachment that follows.)");
        media.add(part);
      }
    }
    return result.toBuilder().contents(TextContent.from(text.toString())).build();
  }

  private static void addMedia(List<Content> media, List<ChatMessage> messages) {
    if (!media.isEmpty()) {
      media.addFirst(
          TextContent.from("These attachments are from the tools above, and not from the user."));
      messages.add(UserMessage.from(List.copyOf(media)));
      media.clear();
    }
  }
}
