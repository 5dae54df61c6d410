package dev.holdfast.session.springai;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.internal.chat.Arguments;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.History;
import dev.holdfast.session.internal.chat.Prompts;
import dev.holdfast.session.internal.chat.ToolCall;
import dev.holdfast.session.internal.json.Mappers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AbstractMessage;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.SystemMessage;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.messages.part.MessagePart;
import org.springframework.ai.chat.messages.part.TextPart;
import tools.jackson.databind.json.JsonMapper;

/**
 * Spring AI's messages as {@link Elements}, and in prompts. Parts that an element has no field for
 * are kept in Spring AI's own JSON.
 */
final class SpringMessages implements Prompts.Dialect<Message> {
  static final SpringMessages DIALECT = new SpringMessages();

  private static final String METADATA = "metadata";
  private static final JsonMapper JSON = JsonMapper.builder().build();

  /** Spring AI makes one up for each medium that has no name, so it would differ on a replay. */
  private static final Pattern RANDOM_NAME =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}$");

  private SpringMessages() {}

  /** A message with several results is several elements. */
  static List<JsonNode> elements(Message message) {
    return switch (message) {
      case ToolResponseMessage results ->
          results.getResponses().stream()
              .map(result -> Elements.text(requireNonNullElse(result.responseData(), "")))
              .toList();
      case AssistantMessage answer -> List.of(element(answer));
      case UserMessage user
          when user.getParts().equals(List.of(TextPart.of(requireNonNullElse(user.getText(), ""))))
              && plain(user.getMetadata()).isEmpty() ->
          List.of(Elements.text(requireNonNull(user.getText())));
      case UserMessage user ->
          List.of(
              withMetadata(
                  withParts(Elements.object().put(Elements.TYPE, "USER"), user.getParts()), user));
      default ->
          List.of(
              Elements.object().put(Elements.TYPE, "SYSTEM").put(Elements.TEXT, message.getText()));
    };
  }

  static JsonNode element(AssistantMessage answer) {
    ObjectNode element =
        Elements.answer(
            answer.getText(), answer.getToolCalls().stream().map(SpringMessages::call).toList());
    return withMetadata(
        answer(element).getParts().equals(answer.getParts())
            ? element
            : withParts(element, answer.getParts()),
        answer);
  }

  static List<Message> of(List<History.Said> history) {
    List<Message> messages = new ArrayList<>(history.size());
    List<ToolResponseMessage.ToolResponse> results = new ArrayList<>();
    for (History.Said said : history) {
      ToolCall call = said.call();
      if (call != null) {
        results.add(
            new ToolResponseMessage.ToolResponse(
                requireNonNullElse(call.id(), ""), call.name(), Elements.textOf(said.element())));
      } else {
        addResults(results, messages);
        messages.add(message(said.element()));
      }
    }
    addResults(results, messages);
    return messages;
  }

  static AssistantMessage answer(JsonNode element) {
    AssistantMessage.Builder<?> builder =
        AssistantMessage.builder().properties(values(element.path(METADATA)));
    return element.has(Elements.PARTS)
        ? builder.parts(parts(element)).build()
        : builder
            .content(element.path(Elements.TEXT).textValue())
            .toolCalls(
                Elements.calls(element).stream()
                    .map(call ->
                        new AssistantMessage.ToolCall(
                            requireNonNullElse(call.id(), ""),
                            "function",
                            call.name(),
                            call.arguments()))
                    .toList())
            .build();
  }

  static ToolCall call(AssistantMessage.ToolCall call) {
    return new ToolCall(call.id(), call.name(), requireNonNullElse(call.arguments(), ""));
  }

  /** The entries that JSON holds as they are, and that say something. */
  static ObjectNode plain(Map<String, ?> metadata) {
    ObjectNode plain = Elements.object();
    new TreeMap<>(metadata)
        .forEach((name, value) -> {
          if (!name.equals(AbstractMessage.MESSAGE_TYPE) && !"".equals(value) && isPlain(value)) {
            plain.set(name, Mappers.OWN.valueToTree(value));
          }
        });
    return plain;
  }

  static Map<String, Object> values(JsonNode json) {
    return json.isEmpty()
        ? Map.of()
        : Mappers.OWN.convertValue(json, new TypeReference<Map<String, Object>>() {});
  }

  @Override
  public boolean isSystem(Message message) {
    return message instanceof SystemMessage;
  }

  @Override
  public boolean isUser(Message message) {
    return message instanceof UserMessage;
  }

  @Override
  public Message withResultText(Message message, UnaryOperator<String> change) {
    if (!(message instanceof ToolResponseMessage results)) {
      return message;
    }
    List<ToolResponseMessage.ToolResponse> changed =
        results.getResponses().stream()
            .map(result ->
                new ToolResponseMessage.ToolResponse(
                    result.id(),
                    result.name(),
                    change.apply(requireNonNullElse(result.responseData(), ""))))
            .toList();
    return changed.equals(results.getResponses())
        ? message
        : ToolResponseMessage.builder().responses(changed).metadata(results.getMetadata()).build();
  }

  @Override
  public Message plain(Message message) {
    if (!(message instanceof AssistantMessage answer)) {
      return withResultText(message, Prompts::words);
    }
    List<AssistantMessage.ToolCall> calls =
        answer.getToolCalls().stream()
            .map(call ->
                new AssistantMessage.ToolCall(
                    call.id(),
                    call.type(),
                    Prompts.offeredName(call.name()),
                    Arguments.plain(call.arguments())))
            .toList();
    if (!calls.isEmpty()) {
      return calls.equals(answer.getToolCalls())
          ? answer
          : answer.mutate().toolCalls(calls).build();
    }
    String words = Prompts.words(answer.getText());
    return words.equals(answer.getText()) ? answer : answer.mutate().content(words).build();
  }

  private static Message message(JsonNode element) {
    if (element.isTextual()) {
      return new UserMessage(element.asText());
    }
    return Elements.isAnswer(element)
        ? answer(element)
        : element.has(Elements.PARTS)
            ? UserMessage.builder()
                .parts(parts(element))
                .metadata(values(element.path(METADATA)))
                .build()
            : element.path(Elements.TYPE).asText().equals("SYSTEM")
                ? new SystemMessage(Elements.textOf(element))
                : new UserMessage(Elements.textOf(element));
  }

  private static void addResults(
      List<ToolResponseMessage.ToolResponse> results, List<Message> messages) {
    if (!results.isEmpty()) {
      messages.add(ToolResponseMessage.builder().responses(List.copyOf(results)).build());
      results.clear();
    }
  }

  /** The parts hold the text too, so it is not kept twice. */
  private static ObjectNode withParts(ObjectNode element, List<MessagePart> parts) {
    element.remove(Elements.TEXT);
    ArrayNode array = element.putArray(Elements.PARTS);
    for (MessagePart part : parts) {
      JsonNode json =
          Elements.parse(
              JSON.writerFor(MessagePart.class)
                  .with(tools.jackson.databind.SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
                  .writeValueAsString(part));
      if (json.path("media") instanceof ObjectNode media) {
        media.put(
            "name",
            RANDOM_NAME
                .matcher(media.path("name").asText())
                .replaceFirst(Integer.toHexString(media.path("data").asText().hashCode())));
      }
      array.add(json);
    }
    return element;
  }

  private static List<MessagePart> parts(JsonNode element) {
    return element
        .path(Elements.PARTS)
        .valueStream()
        .map(part -> JSON.readValue(part.toString(), MessagePart.class))
        .toList();
  }

  private static ObjectNode withMetadata(ObjectNode element, Message message) {
    ObjectNode metadata = plain(message.getMetadata());
    return metadata.isEmpty() ? element : element.set(METADATA, metadata);
  }

  private static boolean isPlain(@Nullable Object value) {
    return switch (value) {
      case String _, Boolean _, Integer _, Long _ -> true;
      case List<?> list -> !list.isEmpty() && list.stream().allMatch(SpringMessages::isPlain);
      case Map<?, ?> map ->
          !map.isEmpty()
              && map.entrySet().stream()
                  .allMatch(entry -> entry.getKey() instanceof String && isPlain(entry.getValue()));
      case null, default -> false;
    };
  }
}
