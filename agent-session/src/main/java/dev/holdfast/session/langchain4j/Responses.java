package dev.holdfast.session.langchain4j;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.json.OwnForm;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.FinishReason;
import dev.langchain4j.model.output.TokenUsage;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of a model's response. Its metadata comes back as the kind that all providers
 * have.
 */
final class Responses {
  static final Module MODULE = OwnForm.of(ChatResponse.class, Responses::write, Responses::read);

  private Responses() {}

  static JsonNode write(ChatResponse response) {
    ObjectNode json =
        Elements.object()
            .put("id", response.id())
            .put("model", response.modelName())
            .put("finishReason", Objects.toString(response.finishReason(), null));
    TokenUsage usage = response.tokenUsage();
    if (usage != null) {
      json.putObject("usage")
          .put("input", usage.inputTokenCount())
          .put("output", usage.outputTokenCount())
          .put("total", usage.totalTokenCount());
    }
    return json.set("message", ChatMessages.element(response.aiMessage()));
  }

  static ChatResponse read(JsonNode json) {
    JsonNode usage = json.path("usage");
    return ChatResponse.builder()
        .aiMessage(ChatMessages.answer(json.path("message")))
        .id(json.path("id").textValue())
        .modelName(json.path("model").textValue())
        .finishReason(
            json.hasNonNull("finishReason")
                ? FinishReason.valueOf(json.path("finishReason").asText())
                : null)
        .tokenUsage(
            usage.isObject()
                ? new TokenUsage(
                    count(usage, "input"), count(usage, "output"), count(usage, "total"))
                : null)
        .build();
  }

  private static @Nullable Integer count(JsonNode usage, String name) {
    return usage.hasNonNull(name) ? usage.path(name).asInt() : null;
  }
}
