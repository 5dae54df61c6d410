package dev.holdfast.session;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.holdfast.session.ModelServer.Answer;
import dev.holdfast.session.ModelServer.End;
import dev.holdfast.session.ModelServer.Wanted;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A scripted answer in each provider's form, whole or as events. Each costs 11 tokens in and 7 out.
 */
final class ProviderAnswers {
  static final String REASONING = "Let me see";
  static final String SIGNATURE = "c2lnbmVkIGJ5IHRoZSBtb2RlbA==";

  private ProviderAnswers() {}

  static JsonNode openAi(Answer answer) {
    ObjectNode message = openAiMessage(answer);
    return completion(
        "message",
        answer.text().isEmpty()
            ? message.putNull("content")
            : message.put("content", answer.text()),
        openAiFinish(answer));
  }

  static String openAiEvents(Answer answer) {
    List<Object> events = new ArrayList<>();
    words(answer)
        .forEach(word ->
            events.add(
                completion("delta", object().put("role", "assistant").put("content", word), null)));
    events.add(completion("delta", openAiMessage(answer), null));
    if (answer.end() == End.OVERLOADED) {
      events.add(overloaded());
    } else if (answer.end() != End.CLOSED) {
      events.addAll(List.of(completion("delta", object(), openAiFinish(answer)), "[DONE]"));
    }
    return events.stream().map(event -> "data: " + event + "\n\n").collect(Collectors.joining());
  }

  static JsonNode anthropic(Answer answer, int number) {
    ObjectNode message = anthropicMessage().put("stop_reason", anthropicFinish(answer));
    ArrayNode content = message.putArray("content");
    if (answer.signed()) {
      content.add(typed("thinking").put("thinking", REASONING).put("signature", SIGNATURE));
    }
    if (!answer.text().isEmpty()) {
      content.add(typed("text").put("text", answer.text()));
    }
    for (Wanted call : answer.calls()) {
      content.add(
          toolUse(call, number, content.size())
              .putRawValue(
                  "input", new RawValue(answer.end() == End.WHOLE ? call.arguments() : "{}")));
    }
    return message;
  }

  static String anthropicEvents(Answer answer, int number) {
    List<List<ObjectNode>> blocks = new ArrayList<>();
    if (answer.signed()) {
      blocks.add(
          List.of(
              typed("thinking").put("thinking", "").put("signature", ""),
              typed("thinking_delta").put("thinking", REASONING),
              typed("signature_delta").put("signature", SIGNATURE)));
    }
    if (!answer.text().isEmpty()) {
      blocks.add(
          Stream.concat(
                  Stream.of(typed("text").put("text", "")),
                  words(answer).map(word -> typed("text_delta").put("text", word)))
              .toList());
    }
    for (Wanted call : answer.calls()) {
      blocks.add(
          List.of(
              toolUse(call, number, blocks.size()).set("input", object()),
              typed("input_json_delta").put("partial_json", call.arguments())));
    }
    List<ObjectNode> events = new ArrayList<>();
    events.add(typed("message_start").set("message", anthropicMessage()));
    for (int index = 0; index < blocks.size(); index++) {
      List<ObjectNode> block = blocks.get(index);
      events.add(
          typed("content_block_start").put("index", index).set("content_block", block.getFirst()));
      for (ObjectNode delta : block.subList(1, block.size())) {
        events.add(typed("content_block_delta").put("index", index).set("delta", delta));
      }
      events.add(typed("content_block_stop").put("index", index));
    }
    if (answer.end() == End.OVERLOADED) {
      events.add(overloaded());
    } else if (answer.end() != End.CLOSED) {
      ObjectNode last = typed("message_delta");
      last.putObject("delta").put("stop_reason", anthropicFinish(answer)).putNull("stop_sequence");
      last.putObject("usage").put("output_tokens", 7);
      events.addAll(List.of(last, typed("message_stop")));
    }
    return events.stream()
        .map(event -> "event: " + event.path("type").asText() + "\ndata: " + event + "\n\n")
        .collect(Collectors.joining());
  }

  private static ObjectNode openAiMessage(Answer answer) {
    ObjectNode message = object().put("role", "assistant");
    for (Wanted wanted : answer.calls()) {
      ArrayNode calls = message.withArray("tool_calls");
      ObjectNode call =
          calls
              .addObject()
              .put("index", calls.size() - 1)
              .put("id", "call_1")
              .put("type", "function");
      call.putObject("function").put("name", wanted.name()).put("arguments", wanted.arguments());
      if (answer.signed()) {
        call.putObject("extra_content").putObject("google").put("thought_signature", SIGNATURE);
      }
    }
    return answer.signed() ? message.put("reasoning_content", REASONING) : message;
  }

  private static ObjectNode completion(String field, ObjectNode message, String finish) {
    ObjectNode body =
        object()
            .put("id", "answer")
            .put("model", "scripted")
            .put("created", 1)
            .put("object", field.equals("delta") ? "chat.completion.chunk" : "chat.completion");
    body.putArray("choices")
        .addObject()
        .put("index", 0)
        .put("finish_reason", finish)
        .set(field, message);
    if (finish != null) {
      body.putObject("usage")
          .put("prompt_tokens", 11)
          .put("completion_tokens", 7)
          .put("total_tokens", 18);
    }
    return body;
  }

  private static ObjectNode anthropicMessage() {
    ObjectNode message =
        typed("message")
            .put("id", "answer")
            .put("model", "scripted")
            .put("role", "assistant")
            .putNull("stop_reason")
            .putNull("stop_sequence");
    message.putArray("content");
    message.putObject("usage").put("input_tokens", 11).put("output_tokens", 7);
    return message;
  }

  private static ObjectNode toolUse(Wanted call, int number, int index) {
    return typed("tool_use").put("id", "toolu_" + number + "_" + index).put("name", call.name());
  }

  private static String openAiFinish(Answer answer) {
    return answer.end() == End.LENGTH ? "length" : answer.calls().isEmpty() ? "stop" : "tool_calls";
  }

  private static String anthropicFinish(Answer answer) {
    return answer.end() == End.LENGTH
        ? "max_tokens"
        : answer.calls().isEmpty() ? "end_turn" : "tool_use";
  }

  private static Stream<String> words(Answer answer) {
    return Pattern.compile("(?<= )").splitAsStream(answer.text()).filter(word -> !word.isEmpty());
  }

  private static ObjectNode typed(String type) {
    return object().put("type", type);
  }

  private static ObjectNode object() {
    return ModelServer.JSON.createObjectNode();
  }

  private static ObjectNode overloaded() {
    return typed("error").set("error", typed("overloaded_error").put("message", "Overloaded"));
  }
}
