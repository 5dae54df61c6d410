package dev.holdfast.session.langchain4j;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.History;
import dev.holdfast.session.internal.json.Mappers;
import dev.langchain4j.data.document.Metadata;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.rag.AugmentationRequest;
import dev.langchain4j.rag.AugmentationResult;
import dev.langchain4j.rag.RetrievalAugmentor;
import dev.langchain4j.rag.content.Content;
import dev.langchain4j.rag.content.ContentMetadata;
import java.math.BigDecimal;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Makes a retrieval a step, so that a turn which resumes goes on with what it had found. */
record RetrievalStep(RetrievalAugmentor augmentor, ChatOptions options)
    implements RetrievalAugmentor {
  private static final TypeReference<Map<String, Object>> VALUES = new TypeReference<>() {};

  @Override
  public AugmentationResult augment(AugmentationRequest request) {
    Call<JsonNode> call =
        Call.of("retrieve", JsonNode.class).withRetries(options.modelCall().retry());
    JsonNode found = Calls.current().step(call, "", _ -> write(augmentor.augment(request)));
    return new AugmentationResult(
        ChatMessages.of(new History.Said(found.path("message"), null)),
        found.path("contents").valueStream().map(RetrievalStep::read).toList());
  }

  private static JsonNode write(AugmentationResult result) {
    ObjectNode json = Elements.object().set("message", ChatMessages.element(result.chatMessage()));
    ArrayNode contents = json.putArray("contents");
    for (Content content : requireNonNullElse(result.contents(), List.<Content>of())) {
      contents
          .addObject()
          .put("text", content.textSegment().text())
          .putPOJO("segment", new TreeMap<>(content.textSegment().metadata().toMap()))
          .putPOJO("found", new TreeMap<>(content.metadata()));
    }
    return json;
  }

  private static Content read(JsonNode content) {
    Map<ContentMetadata, Object> found = new EnumMap<>(ContentMetadata.class);
    values(content.path("found"))
        .forEach((name, value) -> found.put(ContentMetadata.valueOf(name), value));
    return Content.from(
        TextSegment.from(
            content.path("text").asText(), Metadata.from(values(content.path("segment")))),
        found);
  }

  private static Map<String, Object> values(JsonNode json) {
    Map<String, Object> values = Mappers.OWN.convertValue(json, VALUES);
    // The library takes no BigDecimal.
    values.replaceAll(
        (_, value) -> value instanceof BigDecimal number ? (Object) number.doubleValue() : value);
    return values;
  }
}
