package dev.holdfast.session.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.internal.chat.Elements;
import java.util.Base64;
import java.util.Optional;

/**
 * Gemini's OpenAI-compatible API puts a signature in a tool call's {@code extra_content}, and
 * refuses the next request without it. LangChain4j has no field for it, so it travels at the end of
 * the call's id, which is stored and sent back.
 */
final class ExtraContent {
  private static final String FIELD = "extra_content";
  private static final String MARK = "~extra~";

  private ExtraContent() {}

  /** For a response, or one event of it. */
  static String intoIds(String response) {
    if (!response.contains(FIELD)) {
      return response;
    }
    JsonNode json = Elements.parse(response);
    for (JsonNode calls : json.findValues("tool_calls")) {
      for (JsonNode call : calls) {
        if (call instanceof ObjectNode object && object.hasNonNull(FIELD)) {
          object.put(
              "id",
              object.path("id").asText("")
                  + MARK
                  + Base64.getUrlEncoder()
                      .encodeToString(object.remove(FIELD).toString().getBytes(UTF_8)));
        }
      }
    }
    return json.toString();
  }

  static String outOfIds(String request) {
    if (!request.contains(MARK)) {
      return request;
    }
    JsonNode json = Elements.parse(request);
    for (JsonNode message : json.path("messages")) {
      var _ = take(message, "tool_call_id");
      for (JsonNode call : message.path("tool_calls")) {
        take(call, "id")
            .ifPresent(extra ->
                ((ObjectNode) call)
                    .set(
                        FIELD,
                        Elements.parse(new String(Base64.getUrlDecoder().decode(extra), UTF_8))));
      }
    }
    return json.toString();
  }

  /** Shortens the id in {@code field}, and gives what followed its mark. */
  private static Optional<String> take(JsonNode holder, String field) {
    String id = holder.path(field).asText();
    int mark = id.lastIndexOf(MARK);
    if (mark < 0) {
      return Optional.empty();
    }
    ((ObjectNode) holder).put(field, id.substring(0, mark));
    return Optional.of(id.substring(mark + MARK.length()));
  }
}
