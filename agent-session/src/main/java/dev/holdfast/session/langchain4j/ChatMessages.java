package dev.holdfast.session.langchain4j;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.internal.chat.Arguments;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.History;
import dev.holdfast.session.internal.chat.Prompts;
import dev.holdfast.session.internal.chat.ToolCall;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ChatMessageDeserializer;
import dev.langchain4j.data.message.ChatMessageSerializer;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** LangChain4j's messages as {@link Elements}, and in prompts. */
final class ChatMessages implements Prompts.Dialect<ChatMessage> {
  static final ChatMessages DIALECT = new ChatMessages();

  private ChatMessages() {}

  static JsonNode element(ChatMessage message) {
    return switch (message) {
      case UserMessage user
          when user.hasSingleText() && user.equals(UserMessage.from(user.singleText())) ->
          Elements.text(user.singleText());
      case ToolExecutionResultMessage result
          when result.hasSingleText()
              && !Boolean.TRUE.equals(result.isError())
              && result.attributes().isEmpty() ->
          Elements.text(result.text());
      default -> Elements.parse(ChatMessageSerializer.messageToJson(message));
    };
  }

  static List<ChatMessage> of(List<History.Said> said) {
    return said.stream().map(ChatMessages::of).collect(Collectors.toCollection(ArrayList::new));
  }

  static ChatMessage of(History.Said said) {
    JsonNode element = said.element();
    ToolCall call = said.call();
    if (element.isTextual()) {
      return call == null
          ? UserMessage.from(element.asText())
          : ToolExecutionResultMessage.from(call.id(), call.name(), element.asText());
    }
    // Most answers are plain text, and a long history would spend most of its time on parsing them
    // twice.
    boolean plain =
        Elements.isAnswer(element)
            && element.path(Elements.TEXT).isTextual()
            && element.properties().stream()
                .allMatch(field ->
                    field.getKey().equals(Elements.TYPE)
                        || field.getKey().equals(Elements.TEXT)
                        || (field.getValue().isContainerNode() && field.getValue().isEmpty()));
    return plain
        ? AiMessage.from(element.path(Elements.TEXT).asText())
        : ChatMessageDeserializer.messageFromJson(element.toString());
  }

  static AiMessage answer(JsonNode element) {
    return (AiMessage) of(new History.Said(element, null));
  }

  static ToolExecutionResultMessage result(ToolCall call, JsonNode element) {
    return (ToolExecutionResultMessage) of(new History.Said(element, call));
  }

  static ToolCall call(ToolExecutionRequest request) {
    return new ToolCall(
        request.id(), request.name(), requireNonNullElse(request.arguments(), "{}"));
  }

  @Override
  public boolean isSystem(ChatMessage message) {
    return message instanceof SystemMessage;
  }

  @Override
  public boolean isUser(ChatMessage message) {
    return message instanceof UserMessage;
  }

  @Override
  public ChatMessage withResultText(ChatMessage message, UnaryOperator<String> change) {
    return message instanceof ToolExecutionResultMessage result
        ? withContents(
            result,
            part ->
                part instanceof TextContent text
                    ? TextContent.from(change.apply(text.text()))
                    : part)
        : message;
  }

  @Override
  public ChatMessage plain(ChatMessage message) {
    return switch (message) {
      case ToolExecutionResultMessage result ->
          withContents(
              result,
              part ->
                  TextContent.from(
                      part instanceof TextContent text
                          ? Prompts.words(text.text())
                          : "(The tool also gave media, which this model does not take.)"));
      case AiMessage answer when answer.hasToolExecutionRequests() ->
          withCalls(
              answer,
              call -> call.toBuilder().arguments(Arguments.plain(call.arguments())).build());
      case AiMessage answer -> answer.withText(Prompts.words(answer.text()));
      default -> message;
    };
  }

  static ToolExecutionResultMessage withContents(
      ToolExecutionResultMessage result, UnaryOperator<Content> change) {
    List<Content> contents = result.contents().stream().map(change).toList();
    return contents.equals(result.contents())
        ? result
        : result.toBuilder().contents(contents).build();
  }

  static AiMessage withCalls(AiMessage answer, UnaryOperator<ToolExecutionRequest> change) {
    List<ToolExecutionRequest> calls = answer.toolExecutionRequests().stream().map(change).toList();
    return calls.equals(answer.toolExecutionRequests())
        ? answer
        : answer.toBuilder().toolExecutionRequests(calls).build();
  }
}
