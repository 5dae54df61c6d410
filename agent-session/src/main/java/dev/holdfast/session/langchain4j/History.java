package dev.holdfast.session.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.holdfast.session.internal.json.Mappers;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ChatMessageDeserializer;
import dev.langchain4j.data.message.ChatMessageSerializer;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.stream.Stream;

/**
 * Chat memory as a list in session state. Each element is, byte for byte, the request or a call's
 * result, so it is stored once. That is why plain text is a bare string, whose role follows from
 * its place: the calls in a model's message are answered in order by the elements after it, and any
 * other string is the user's. Everything else is in LangChain4j's own JSON. An exchange ends with a
 * model's message that has no calls. Only the last can be unfinished.
 */
final class History {
  private History() {}

  static JsonNode text(String text) {
    return TextNode.valueOf(text);
  }

  static JsonNode element(ChatMessage message) {
    return Mappers.read(
        Mappers.OWN.readerFor(JsonNode.class),
        ChatMessageSerializer.messageToJson(message).getBytes(UTF_8));
  }

  static JsonNode error(ToolExecutionRequest call, String why) {
    return element(
        ToolExecutionResultMessage.builder()
            .id(call.id())
            .toolName(call.name())
            .text(why)
            .isError(true)
            .build());
  }

  /** An operator who resolves an effect may give any JSON, which the model then sees as text. */
  static JsonNode asToolResult(JsonNode result) {
    return result.isTextual() || result.path("type").asText().equals("TOOL_EXECUTION_RESULT")
        ? result
        : text(result.toString());
  }

  static AiMessage answer(JsonNode element) {
    // Most answers are plain text, and a long history would spend most of its time on parsing them
    // twice.
    boolean plain =
        element.path("text").isTextual()
            && element.properties().stream()
                .allMatch(field ->
                    field.getKey().equals("type")
                        || field.getKey().equals("text")
                        || (field.getValue().isContainerNode() && field.getValue().isEmpty()));
    return plain
        ? AiMessage.from(element.path("text").asText())
        : (AiMessage) ChatMessageDeserializer.messageFromJson(element.toString());
  }

  static ToolExecutionResultMessage result(ToolExecutionRequest call, JsonNode element) {
    return element.isTextual()
        ? ToolExecutionResultMessage.from(call, element.asText())
        : (ToolExecutionResultMessage) ChatMessageDeserializer.messageFromJson(element.toString());
  }

  /**
   * The last {@code exchanges}, so that a call is never parted from its result. Reads nothing
   * before them.
   */
  static List<ChatMessage> messages(List<JsonNode> elements, int exchanges) {
    Deque<JsonNode> window = new ArrayDeque<>();
    int begun = 0;
    for (int index = elements.size() - 1; index >= 0; index--) {
      JsonNode element = elements.get(index);
      if (!window.isEmpty() && endsExchange(element) && ++begun == exchanges) {
        break;
      }
      window.push(element);
    }
    List<ChatMessage> messages = new ArrayList<>();
    Queue<ToolExecutionRequest> unanswered = new ArrayDeque<>();
    for (JsonNode element : window) {
      if (!unanswered.isEmpty()) {
        messages.add(result(unanswered.remove(), element));
      } else if (element.isTextual()) {
        messages.add(UserMessage.from(element.asText()));
      } else {
        AiMessage answer = answer(element);
        messages.add(answer);
        unanswered.addAll(answer.toolExecutionRequests());
      }
    }
    return messages;
  }

  /**
   * What finishes the last exchange, if its turn ended in the middle of it: providers refuse a call
   * with no result. Reads no further back than the last message of the model.
   */
  static List<JsonNode> closing(List<JsonNode> elements) {
    int last = lastAnswer(elements);
    if (last < 0 || endsExchange(elements.get(last))) {
      return List.of();
    }
    return Stream.concat(
            openCalls(elements).stream()
                .map(call -> error(call, "The turn ended before this call gave a result.")),
            Stream.of(element(AiMessage.from("(The turn ended here, before I could answer.)"))))
        .toList();
  }

  /** The calls in the model's last message that have no result yet. */
  static List<ToolExecutionRequest> openCalls(List<JsonNode> elements) {
    int last = lastAnswer(elements);
    return answer(elements.get(last)).toolExecutionRequests().stream()
        .skip(elements.size() - 1L - last)
        .toList();
  }

  private static int lastAnswer(List<JsonNode> elements) {
    int last = elements.size() - 1;
    while (last >= 0 && !elements.get(last).path("type").asText().equals("AI")) {
      last--;
    }
    return last;
  }

  private static boolean endsExchange(JsonNode element) {
    return element.path("type").asText().equals("AI")
        && element.path("toolExecutionRequests").isEmpty();
  }
}
