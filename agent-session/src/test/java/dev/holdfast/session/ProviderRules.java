package dev.holdfast.session;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The providers' documented rules for a request's messages and tools. Each method gives the first
 * that is broken.
 */
final class ProviderRules {
  private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9_-]{1,64}");

  private ProviderRules() {}

  /** With {@code signs}, also those of Gemini and DeepSeek behind this protocol. */
  static Optional<String> openAi(JsonNode request, int contextChars, boolean signs) {
    List<String> broken = new ArrayList<>();
    check(
        broken,
        request.path("messages").toString().length() <= contextChars,
        "This model's maximum context length is exceeded");
    for (JsonNode tool : request.path("tools")) {
      check(
          broken,
          NAME.matcher(tool.at("/function/name").asText()).matches(),
          "A tool's name does not match the pattern");
      check(
          broken,
          tool.at("/function/parameters/type").asText("object").equals("object"),
          "A tool's schema must be of type object");
    }
    List<String> open = new ArrayList<>();
    for (JsonNode message : request.path("messages")) {
      String role = message.path("role").asText();
      if (role.equals("tool")) {
        check(
            broken,
            open.remove(message.path("tool_call_id").asText()),
            "A tool message must answer a call before it");
        check(
            broken,
            blocks(message, "image_url").findAny().isEmpty(),
            "Images are only allowed in a user's message");
      } else {
        check(broken, open.isEmpty(), "Each tool call must be followed by its tool message");
        check(
            broken,
            message.hasNonNull("content") || !message.path("tool_calls").isEmpty(),
            "A message needs content");
        for (JsonNode call : message.path("tool_calls")) {
          open.add(call.path("id").asText());
          check(
              broken,
              call.path("id").asText().length() <= 40,
              "A call's id has at most 40 characters");
          check(
              broken,
              NAME.matcher(call.at("/function/name").asText()).matches(),
              "A call's name does not match the pattern");
          check(
              broken,
              !signs
                  || call.at("/extra_content/google/thought_signature")
                      .asText()
                      .equals(ProviderAnswers.SIGNATURE),
              "A call lacks its thought_signature");
          check(
              broken,
              !signs
                  || message.path("reasoning_content").asText().equals(ProviderAnswers.REASONING),
              "The reasoning_content must be passed back");
        }
      }
    }
    check(broken, open.isEmpty(), "Each tool call must be followed by its tool message");
    return broken.stream().findFirst();
  }

  static Optional<String> anthropic(JsonNode request, int contextChars, boolean signs) {
    List<String> broken = new ArrayList<>();
    check(
        broken, request.path("messages").toString().length() <= contextChars, "prompt is too long");
    check(broken, request.has("max_tokens"), "max_tokens is required");
    check(
        broken,
        request.at("/messages/0/role").asText().equals("user"),
        "The first message must be the user's");
    for (JsonNode tool : request.path("tools")) {
      check(
          broken,
          NAME.matcher(tool.path("name").asText()).matches(),
          "A tool's name does not match the pattern");
      check(
          broken,
          tool.at("/input_schema/type").asText().equals("object"),
          "A tool's schema must be of type object");
    }
    Set<String> ids = new HashSet<>();
    List<String> open = List.of();
    for (JsonNode message : request.path("messages")) {
      JsonNode content = message.path("content");
      check(
          broken,
          (content.isArray() ? !content.isEmpty() : !content.asText("").isBlank())
              && blocks(message, "text").noneMatch(text -> text.path("text").asText().isBlank()),
          "All messages must have non-empty content");
      check(
          broken,
          blocks(message, "tool_result")
              .map(result -> result.path("tool_use_id").asText())
              .toList()
              .equals(open),
          "Each tool_use needs its tool_result in the next message, and no other");
      open = blocks(message, "tool_use").map(call -> call.path("id").asText()).toList();
      open.forEach(id ->
          check(broken, NAME.matcher(id).matches() && ids.add(id), "tool_use ids must be unique"));
      check(
          broken,
          blocks(message, "tool_use").allMatch(call -> call.path("input").isObject()),
          "A tool's input must be an object");
      check(
          broken,
          !signs
              || open.isEmpty()
              || content.at("/0/signature").asText().equals(ProviderAnswers.SIGNATURE),
          "A turn with tools must begin with its thinking block");
    }
    check(
        broken,
        open.isEmpty(),
        "Each tool_use needs its tool_result in the next message, and no other");
    return broken.stream().findFirst();
  }

  static Stream<JsonNode> blocks(JsonNode message, String type) {
    return message
        .path("content")
        .valueStream()
        .filter(block -> block.path("type").asText().equals(type));
  }

  private static void check(List<String> broken, boolean holds, String rule) {
    if (!holds) {
      broken.add(rule);
    }
  }
}
