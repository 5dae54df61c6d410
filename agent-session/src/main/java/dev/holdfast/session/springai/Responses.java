package dev.holdfast.session.springai;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.json.OwnForm;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.metadata.ChatGenerationMetadata;
import org.springframework.ai.chat.metadata.ChatResponseMetadata;
import org.springframework.ai.chat.metadata.DefaultUsage;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;

/** The stored form of a model's response. Of its metadata, what JSON can hold comes back. */
final class Responses {
  static final Module MODULE = OwnForm.of(ChatResponse.class, Responses::write, Responses::read);

  private Responses() {}

  static JsonNode write(ChatResponse response) {
    ChatResponseMetadata metadata = response.getMetadata();
    Usage usage = metadata.getUsage();
    ObjectNode json =
        Elements.object().put("id", metadata.getId()).put("model", metadata.getModel());
    json.putObject("usage")
        .put("input", usage.getPromptTokens())
        .put("output", usage.getCompletionTokens())
        .put("total", usage.getTotalTokens())
        .put("cacheRead", usage.getCacheReadInputTokens())
        .put("cacheWrite", usage.getCacheWriteInputTokens());
    Map<String, Object> values = new HashMap<>();
    metadata.entrySet().forEach(entry -> values.put(entry.getKey(), entry.getValue()));
    json.set("metadata", SpringMessages.plain(values));
    ArrayNode results = json.putArray("results");
    for (Generation result : response.getResults()) {
      results
          .addObject()
          .put("finishReason", result.getMetadata().getFinishReason())
          .set("message", SpringMessages.element(result.getOutput()));
    }
    return json;
  }

  static ChatResponse read(JsonNode json) {
    JsonNode usage = json.path("usage");
    return new ChatResponse(
        json.path("results")
            .valueStream()
            .map(result ->
                new Generation(
                    SpringMessages.answer(result.path("message")),
                    ChatGenerationMetadata.builder()
                        .finishReason(result.path("finishReason").textValue())
                        .build()))
            .toList(),
        ChatResponseMetadata.builder()
            .id(json.path("id").asText(""))
            .model(json.path("model").asText(""))
            .metadata(SpringMessages.values(json.path("metadata")))
            .usage(
                new DefaultUsage(
                    usage.path("input").asInt(),
                    usage.path("output").asInt(),
                    usage.path("total").asInt(),
                    null,
                    count(usage, "cacheRead"),
                    count(usage, "cacheWrite")))
            .build());
  }

  private static @Nullable Long count(JsonNode usage, String name) {
    return usage.hasNonNull(name) ? usage.path(name).asLong() : null;
  }
}
