package dev.holdfast.session.internal.chat;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.holdfast.session.internal.json.Mappers;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of a chat's messages, which is LangChain4j's JSON for either library. Plain text
 * is a bare string, so that it is, byte for byte, the request or a call's result, and is stored
 * once. Its role follows from its place: the calls in a model's answer are answered in order by the
 * elements after it, and any other string is the user's.
 */
public final class Elements {
  public static final String TYPE = "type";
  public static final String TEXT = "text";

  /** Holds what only Spring AI has, in its JSON. */
  public static final String PARTS = "parts";

  private static final String CONTENTS = "contents";

  private static final String ANSWER = "AI";
  private static final String RESULT = "TOOL_EXECUTION_RESULT";
  private static final String CALLS = "toolExecutionRequests";

  private Elements() {}

  public static JsonNode text(String text) {
    return TextNode.valueOf(text);
  }

  public static ObjectNode object() {
    return Mappers.OWN.createObjectNode();
  }

  public static JsonNode parse(String json) {
    return Mappers.read(Mappers.OWN.readerFor(JsonNode.class), json.getBytes(UTF_8));
  }

  public static ObjectNode answer(@Nullable String text, List<ToolCall> calls) {
    ObjectNode answer = text == null ? object() : object().put(TEXT, text);
    ArrayNode requests = answer.putArray(CALLS);
    calls.forEach(call ->
        requests.add(withId(call).put("name", call.name()).put("arguments", call.arguments())));
    answer.putObject("attributes");
    return answer.put(TYPE, ANSWER);
  }

  public static JsonNode error(ToolCall call, String why) {
    ObjectNode error = withId(call).put("toolName", call.name());
    error.putArray(CONTENTS).addObject().put(TEXT, why).put(TYPE, "TEXT");
    error.put("isError", true).putObject("attributes");
    return error.put(TYPE, RESULT);
  }

  public static boolean isAnswer(JsonNode element) {
    return element.path(TYPE).asText().equals(ANSWER);
  }

  public static boolean isResultObject(JsonNode element) {
    return element.path(TYPE).asText().equals(RESULT);
  }

  public static List<ToolCall> calls(JsonNode answer) {
    JsonNode calls = answer.path(CALLS);
    return calls.isEmpty()
        ? List.of()
        : calls
            .valueStream()
            .map(call ->
                new ToolCall(
                    call.path("id").textValue(),
                    call.path("name").asText(),
                    call.path("arguments").asText("{}")))
            .toList();
  }

  /** Its words, without media. */
  public static String textOf(JsonNode element) {
    if (element.isTextual() || element.has(TEXT)) {
      return element.has(TEXT) ? element.path(TEXT).asText("") : element.textValue();
    }
    return element
        .path(element.has(PARTS) ? PARTS : CONTENTS)
        .valueStream()
        .filter(part -> part.path(TYPE).asText().equalsIgnoreCase(TEXT))
        .map(part -> part.path(TEXT).asText())
        .collect(Collectors.joining("\n"));
  }

  private static ObjectNode withId(ToolCall call) {
    return call.id() == null ? object() : object().put("id", call.id());
  }
}
